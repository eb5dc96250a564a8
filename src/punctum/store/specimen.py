"""The one record of a specimen: its files, its row of the sheet, what was found, and hand work."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeVar, get_args

import numpy as np
import pandas as pd

from punctum.base.errors import InputError
from punctum.spatial.corrections import counted, is_corrected
from punctum.spatial.points import Points, as_yx
from punctum.store.keys import digest, key_of
from punctum.store.links import MARKED, OUTLINES, Link, in_role
from punctum.store.points import NO_POINTS, PointTable

State = Literal["new", "detected", "reviewed", "excluded"]
Vertices = tuple[tuple[float, float], ...]
StudySettings = Mapping[str, Any]
"""The settings that were given, under the names of the command's options."""
SHEET_COLUMNS = ("group", "replicate", "experiment", "time_point")
REGION = "region"
"""The name of all a specimen's outlines that were given none."""


@dataclass(frozen=True)
class Detected:
    """What made a specimen's points: the detector's version, and the key of each input by name.

    The version is 0 if the images were looked at, but no points were sought.
    """

    version: int
    inputs: dict[str, str]


@dataclass(frozen=True)
class Copied:
    """The keys of what was read from elsewhere and of what came of it, which tells later edits."""

    inputs: str
    result: str
    turn: str = ""
    """How the file's coordinates were turned to fit the image."""
    notes: tuple[str, ...] = ()
    """What was passed over in the file."""


@dataclass(frozen=True)
class NamedRegion:
    """An outline of a compartment. A ring inside another of its rings is a hole."""

    name: str
    rings: tuple[Vertices, ...]

    def key(self) -> str:
        """Return the key of its content, without a step for each of its many vertices."""
        return key_of(self.name, [np.array(ring, float) for ring in self.rings])


@dataclass(frozen=True)
class Specimen:
    """A micrograph, a larva or a tube, without its pixels. Each subject adds fields of its own."""

    HAND_WORK: ClassVar[tuple[str, ...]] = ("sensitivity",)
    """The fields, besides points and outlines, that hold hand work unless they are None."""
    FOUND: ClassVar[tuple[str, ...]] = ()
    """The fields, besides points, that detection fills in."""

    name: str
    shape: tuple[int, int]
    point_table: PointTable = field(default_factory=lambda: NO_POINTS)
    pixel_size_nm: float | None = None
    group: str = ""
    replicate: str = ""
    experiment: str = ""
    time_point: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    """Further columns of the sheet."""
    from_names: dict[str, str] = field(default_factory=dict)
    """What the names of files and folders said of the sheet. A cell that differs was typed."""
    id: str = ""
    """Stays the same when its files are renamed."""
    files: dict[str, Link] = field(default_factory=dict)
    state: State = "new"
    regions: tuple[Vertices, ...] = ()
    """The rings that have no name, which together are one outline."""
    named_regions: tuple[NamedRegion, ...] = ()
    lines: tuple[Vertices, ...] = ()
    sensitivity: float | None = None
    """Its own, in the place of the study's."""
    recorded_pixel_size_nm: float | None = None
    pixel_size_typed: bool = False
    detected: Detected | None = None
    reviewed_with: Detected | None = None
    """The detection that was reviewed, while another one stands in its place."""
    reviewed_blind: bool = False
    """Whether its name and group were hidden when it was last marked as reviewed."""
    imported_points: Copied | None = None
    imported_outlines: Copied | None = None
    adopted: Copied | None = None
    """Hand work that was taken over from another study of the same images."""
    trouble: str = ""
    """Why its files gave no result when they were last looked at."""
    number: int = 0
    """Which of several in one image it is, from 1. It is 0 if it has the image to itself."""

    def __post_init__(self) -> None:
        if self.state not in get_args(State):
            raise InputError(f"{self.name}: '{self.state}' is not a state.")
        if len(self.shape) != 2 or min(self.shape) <= 0:
            raise InputError(f"{self.name} needs a positive height and width, not {self.shape}.")
        size = self.pixel_size_nm
        if size is not None and not 0 < size < math.inf:
            raise InputError(f"{self.name}: the pixel size must be above zero, not {size}.")

    @classmethod
    def from_format_1(cls, details: dict[str, Any], settings: StudySettings) -> dict[str, Any]:
        """Return the subject's own fields, given the ``details`` of an entry of format 1."""
        return {}

    def format_1_inputs(self, details: dict[str, Any], settings: StudySettings) -> Iterable[Any]:
        """Yield what the ``stamp`` of format 1 may be made of, if this detection is up to date."""
        return ()

    def detection_inputs(self, settings: StudySettings) -> dict[str, object]:
        """Return all that detection depends on besides the images, by the user's word for it."""
        return {}

    def input_keys(self, settings: StudySettings) -> dict[str, str]:
        """Return the key of each input that a detection would now have."""
        inputs = {"image": self.image_contents, **self.detection_inputs(settings)}
        return {name: key_of(value) for name, value in inputs.items()}

    @property
    def image_name(self) -> str:
        """Its name without its number."""
        return self.name.removesuffix(f" #{self.number}") if self.number else self.name

    @property
    def points(self) -> pd.DataFrame:
        """Its point table, with near misses and removed points. Do not modify it."""
        return self.point_table.rows

    @property
    def images(self) -> dict[str, Link]:
        """The files that hold pixels, by role."""
        marks = in_role(self.files, MARKED, OUTLINES)
        return {role: link for role, link in self.files.items() if role not in marks}

    def without_file(self, roles: Iterable[str]) -> list[str]:
        """List the roles that no file holds. What follows a comma names a channel of a file."""
        return [role for role in roles if not {role, role.partition(",")[0]} & self.files.keys()]

    @property
    def image_paths(self) -> dict[str, Path]:
        """Where those are read from: each is a file, or the address of a scene in one."""
        return {role: link.address for role, link in self.images.items()}

    @property
    def image_contents(self) -> list[tuple[str, int, str]]:
        """The role, size and checksum of each image."""
        return [(role, *link.content) for role, link in sorted(self.images.items())]

    @property
    def has_count(self) -> bool:
        """Whether points have been sought or marked, so that having none means something."""
        sought = self.detected or self.imported_points or self.state in ("detected", "reviewed")
        return bool(sought) or len(self.points) > 0

    @property
    def points_are_corrected(self) -> bool:
        """Whether its points hold work that neither detection nor its point file brings back."""
        if MARKED in self.files and self.imported_points:
            return places_key(self.points) != self.imported_points.result
        return is_corrected(self.points)

    @property
    def outlines_are_drawn(self) -> bool:
        """Whether its regions and lines are other than what its file of outlines gave."""
        if self.imported_outlines:
            return self.outlines_key() != self.imported_outlines.result
        return bool(self.regions or self.named_regions or self.lines)

    def outlines_key(self) -> str:
        """Return the key of its regions and lines."""
        return key_of(self.regions, self.named_regions, self.lines)

    @property
    def has_hand_work(self) -> bool:
        """Whether someone has corrected or reviewed it, which holds for these pixels alone."""
        return (
            self.state == "reviewed"
            or any(getattr(self, name) is not None for name in ("reviewed_with", *self.HAND_WORK))
            or self.outlines_are_drawn
            or self.points_are_corrected
        )

    @property
    def has_typed_cells(self) -> bool:
        """Whether its row of the sheet holds anything that its files and their names do not."""
        typed = (getattr(self, name) != self.from_names.get(name, "") for name in SHEET_COLUMNS)
        return self.pixel_size_typed or any(typed) or any(self.labels.values())

    def key(self) -> str:
        """Return the key of all that it holds."""
        return key_of(self._record_key, self.point_table)

    @cached_property
    def _record_key(self) -> str:
        names = (field.name for field in dataclasses.fields(self) if field.name != "point_table")
        return key_of({name: getattr(self, name) for name in names})

    def with_points(self, table: pd.DataFrame) -> Self:
        """Return it with another point table."""
        return replace(self, point_table=PointTable(table))

    def in_state(self, state: State) -> Self:
        """Return it in another state, unless it is excluded."""
        return self if self.state == "excluded" else replace(self, state=state)

    def excluded(self, excluded: bool = True) -> Self:
        """Return it left out of all results, or taken back in."""
        if excluded or self.state != "excluded":
            return replace(self, state="excluded") if excluded else self
        return replace(self, state="detected" if self.detected or self.imported_points else "new")

    def in_memory(self) -> Self:
        """Return it with its points read, so that it stays whole when the study moves on."""
        return replace(self, point_table=self.point_table.in_memory())

    def calibrated(self, settings: StudySettings) -> Self:
        """Give it its file's pixel size or else the study's, unless one was typed for it."""
        size = self.recorded_pixel_size_nm or settings.get("pixel_size")
        return self if self.pixel_size_typed else replace(self, pixel_size_nm=size)

    def with_pixel_size(self, size_nm: float | None, settings: StudySettings) -> Self:
        """Give it a typed pixel size or, with None, take that back."""
        typed = replace(self, pixel_size_nm=size_nm, pixel_size_typed=size_nm is not None)
        return typed.calibrated(settings)

    def sensitivity_or(self, default: float) -> float:
        """Return its own sensitivity, or else the study's."""
        return default if self.sensitivity is None else self.sensitivity

    def counted(self, default_sensitivity: float) -> pd.DataFrame:
        """Return the points that count."""
        return counted(self.points, self.sensitivity_or(default_sensitivity))


S = TypeVar("S", bound=Specimen)


def as_vertices(shapes: Iterable[Points]) -> tuple[Vertices, ...]:
    """Return polygons or lines as a specimen holds them."""
    return tuple(tuple((y, x) for y, x in as_yx(shape).tolist()) for shape in shapes)


def places_key(table: pd.DataFrame) -> str:
    """Return the key of where a table's points are, and how they got there."""
    return digest(table[["y", "x", "source"]].to_csv(index=False, float_format="%.6f"))
