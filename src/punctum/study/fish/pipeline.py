"""A study of larvae. Each step is loaded when it is taken, so that a rerun is quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.fish.settings import DETECTOR_VERSION, FishSettings
from punctum.io.settings import ImportSettings
from punctum.store.batch import Detection, Detector, Images
from punctum.store.selection import Selection
from punctum.store.specimen import StudySettings
from punctum.store.study import Study
from punctum.study.fish.analysis import LarvaResult
from punctum.study.fish.channels import ROLES, read_larva
from punctum.study.fish.larva import Larva
from punctum.study.fish.pairing import pair_files
from punctum.study.fish.template import injection_region, template_links
from punctum.study.kind import Kind, Request
from punctum.study.output import Output
from punctum.study.results import Snapshot

if TYPE_CHECKING:
    from punctum.study.fish.output import Pooled


def selection_of(study: Study[Larva]) -> Selection[Larva]:
    """Choose the larvae of a study as it stands."""
    if study.kind != KIND.name:
        raise InputError(f"{study.folder} holds a {study.kind} study, not a fish study.")
    return Snapshot(study, KIND).selection


def pooled(study: Study[Larva]) -> "Pooled":
    """Return the foci on the template, of the larvae that count and are not doubtful."""
    from punctum.study.fish.report import pool

    return pool(selection_of(study))


def _read(larva: Larva, settings: StudySettings) -> Images:
    return read_larva(larva.image_paths, FishSettings.from_dict(settings))


def _find(larva: Larva, images: Images, settings: StudySettings, progress: Progress) -> Detection:
    from punctum.study.fish.detection import find_foci

    return find_foci(larva, images, settings, progress)


def _cells(larva: Larva, settings: StudySettings) -> dict[str, Any]:
    result = LarvaResult(larva, FishSettings.from_dict(settings))
    return {
        "foci": len(result.foci) if result.is_counted else None,
        "fit": "" if larva.state == "new" and result.registration is None else result.verdict,
        **{role: larva.files[role].path.name if role in larva.files else "none" for role in ROLES},
    }


def _output(selection: Selection[Larva], request: Request) -> Output:
    from punctum.study.fish.report import fish_output

    return fish_output(selection, request)


def _write_sample(folder: Path) -> dict[str, Any]:
    from punctum.study.fish.sample import write_sample

    return write_sample(folder)


KIND = Kind(
    name="fish",
    specimen_type=Larva,
    settings_types=(FishSettings, ImportSettings),
    replicate_column="larva",
    find=pair_files,
    detector=Detector(DETECTOR_VERSION, _read, _find),
    cells=_cells,
    output=_output,
    write_sample=_write_sample,
    check=lambda settings: injection_region(FishSettings.from_dict(settings)),
    settings_files=lambda settings: template_links(FishSettings.from_dict(settings)),
    smallest_pixel_nm=50,
)
