"""All that differs between a study of micrographs and a study of larvae."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.base.text import error_text
from punctum.store.batch import Detector
from punctum.store.entry import Entry, link_problems
from punctum.store.findings import Findings
from punctum.store.specimen import Specimen
from punctum.store.study import Study
from punctum.study.output import Output

KIND_NAMES = {"gold": "Gold particles", "fish": "Fish metastases"}


@dataclass(frozen=True)
class Kind:
    """``study.gold`` and ``study.fish`` each have one of these, named ``KIND``.

    ``row`` gives an entry's own cells in the Study panel's table from its specimen and the study's
    settings. ``labels`` are the further columns that users may fill in. ``output`` takes whether
    to include the slow statistics.
    """

    name: str
    point_noun: str
    refresh: Callable[[Study, Path, Progress], Findings]
    detector: Detector
    read_images: Callable[[Entry, dict[str, Any]], dict[str, Any]]
    row: Callable[[Entry, Specimen, dict[str, Any]], dict[str, Any]]
    output: Callable[[Study, Progress, bool], Output]
    write_sample: Callable[[Path], dict[str, Any]]
    """Writes simulated images to a folder, and returns the settings that suit them."""
    labels: tuple[str, ...] = ()
    smallest_pixel_nm: float = 0.0

    def check_pixel_size(self, size_nm: float) -> None:
        """Refuse a pixel size so small that it must have been meant in µm."""
        if 0 < size_nm < self.smallest_pixel_nm:
            raise InputError(
                f"A pixel of {size_nm:g} nm is too small for these images. "
                f"For {size_nm:g} µm, give {1000 * size_nm:g}."
            )


def kind_named(name: str) -> Kind:
    """Return a kind of study."""
    if name not in KIND_NAMES:
        raise InputError(f"A study is of {' or '.join(KIND_NAMES)}, not of '{name}'.")
    kind: Kind = import_module(f"punctum.study.{name}.pipeline").KIND
    return kind


def load_images(study: Study, entry: Entry) -> tuple[dict[str, Any], str]:
    """Return an entry's images and what is wrong with them. The points open in any case."""
    problem = " ".join(problem.message for problem in link_problems(entry))
    try:
        return kind_named(study.kind).read_images(entry, study.settings), problem
    except (ValueError, OSError) as error:
        return {}, problem or error_text(error)
