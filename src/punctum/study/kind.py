"""All that differs between a study of micrographs and a study of larvae."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.base.settings import Settings
from punctum.store.batch import Detector
from punctum.store.discover import Found
from punctum.store.findings import Findings
from punctum.store.links import Link
from punctum.store.listing import Listing
from punctum.store.record import Record
from punctum.store.selection import Selection
from punctum.store.specimen import S, StudySettings
from punctum.store.workers import ALL_CORES, Workers
from punctum.study.output import Output


@dataclass(frozen=True)
class Request:
    """How a study is to be analysed. ``folder`` is the study's, where its thumbnails are."""

    folder: Path
    statistics: bool = False
    workers: Workers = ALL_CORES
    progress: Progress = no_progress


@dataclass(frozen=True)
class Shared(Generic[S]):
    """What a study's specimens take from one another, such as a threshold."""

    values: Mapping[str, object] = field(default_factory=dict)
    """By the id of each specimen that takes something."""
    automatic: Mapping[str, str] = field(default_factory=dict)
    """Each value that Punctum chose, by its name, as the user reads both."""
    applied: Callable[[S], S] = lambda specimen: specimen
    """Gives a specimen as it counts under its value. This may read its images."""


@dataclass(frozen=True)
class Kind(Generic[S]):
    """Each subject's package has one of these, named ``KIND``."""

    name: str
    specimen_type: type[S]
    settings_types: tuple[type[Settings], ...]
    """All that a study of this kind keeps. The first are those of its own panel."""
    replicate_column: str
    """What this subject's tables call the replicate."""
    find: Callable[[Record[S], Path, Listing, Findings], list[Found]]
    """Says which files of a folder make up each specimen."""
    detector: Detector[S]
    cells: Callable[[S, StudySettings], dict[str, Any]]
    """Gives a specimen's cells in the Study panel's sheet. The first is its count."""
    output: Callable[[Selection[S], Request], Output]
    """Analyses the selected specimens, and adds any that fail to the selection's problems."""
    write_sample: Callable[[Path], dict[str, Any]]
    """Writes simulated images to a folder, and returns the settings that suit them."""
    leading_cells: int = 1
    """How many of its cells stand in front of those that the user fills in."""
    shared: Callable[[Selection[S]], Shared[S]] = lambda selection: Shared()
    """Works out what the specimens that count give to all."""
    check: Callable[[StudySettings], object] = lambda settings: None
    """Refuses settings that cannot work together."""
    settings_files: Callable[[StudySettings], list[Link]] = lambda settings: []
    """Links to the files that the settings name, on which results depend as well."""
    replaces: Mapping[str, str] = field(default_factory=dict)
    """Giving one of these settings takes back the other, which would otherwise overrule it."""
    smallest_pixel_nm: float = 0.0
    length_unit: str = "nm"
    """The unit in which panels show and take a pixel size."""

    def check_pixel_size(self, size_nm: float | None) -> None:
        """Refuse a pixel size so small that it must have been meant in µm."""
        if size_nm is not None and 0 < size_nm < self.smallest_pixel_nm:
            raise InputError(
                f"A pixel of {size_nm:g} nm is too small for these images. "
                f"For {size_nm:g} µm, give {1000 * size_nm:g}."
            )
