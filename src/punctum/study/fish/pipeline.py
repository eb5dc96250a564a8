"""A study of larvae. Each step is loaded when it is taken, so that a rerun is quick."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.fish.settings import DETECTOR_VERSION, FishSettings
from punctum.io.settings import ImportSettings
from punctum.store.batch import Detection, Detector, Images
from punctum.store.findings import Problem
from punctum.store.selection import Selection
from punctum.store.specimen import StudySettings
from punctum.store.study import Study
from punctum.store.workers import Workers
from punctum.study.fish.analysis import LarvaResult, area_text, results_of
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE
from punctum.study.fish.colours import planes_of, read_larva
from punctum.study.fish.larva import Larva
from punctum.study.fish.pairing import pair_files
from punctum.study.fish.template import injection_region, template_links
from punctum.study.fish.thresholds import imagings_of, imagings_with, typed_levels
from punctum.study.kind import Kind, Request, Shared
from punctum.study.output import Output
from punctum.study.results import Snapshot

if TYPE_CHECKING:
    from punctum.study.fish.tables import Pooled


def selection_of(study: Study[Larva]) -> Selection[Larva]:
    """Choose the larvae of a study as it stands."""
    if study.kind != KIND.name:
        raise InputError(f"{study.folder} holds a {study.kind} study, not a fish study.")
    return Snapshot(study, KIND).selection


def pooled(study: Study[Larva]) -> "Pooled":
    """Return the foci on the template, of the larvae that count and are not doubtful."""
    from punctum.study.fish.report import tables_to_pool

    return tables_to_pool(selection_of(study)).pooled


def _read(larva: Larva, settings: StudySettings) -> Images:
    return read_larva(larva.image_paths, FishSettings.from_dict(settings))


def _find(larva: Larva, images: Images, settings: StudySettings, progress: Progress) -> Detection:
    from punctum.study.fish.detection import survey_larva

    return survey_larva(larva, images, settings, progress)


def _settle(study: Study[Larva], progress: Progress, workers: Workers) -> list[Problem]:
    from punctum.study.fish.outlining import outline_all

    return outline_all(study, progress, workers)


def _thresholds(selection: Selection[Larva]) -> Shared[Larva]:
    from punctum.study.fish.outlining import is_due, outlined

    settings = FishSettings.from_dict(selection.settings)
    imagings = imagings_of(selection.specimens, settings)
    automatic = {
        f"threshold of {one.label}" if one.label else "threshold": f"{one.threshold.level:,.7g}"
        for own in imagings.values()
        for one in own.values()
        if one.threshold.origin != "typed"
    }
    for larva in selection.others:
        if larva.colours:
            with suppress(InputError):  # A typed threshold need not suit what does not count.
                imagings[larva.id] = imagings_with(larva, selection.specimens, settings)

    def applied(larva: Larva) -> Larva:
        own = imagings[larva.id]
        return outlined(larva, own, settings) if is_due(larva, own, settings) else larva

    return Shared(imagings, automatic, applied)


def _check(settings: StudySettings) -> None:
    fish = FishSettings.from_dict(settings)
    injection_region(fish)
    typed_levels(fish.threshold)


def _cells(larva: Larva, settings: StudySettings) -> dict[str, Any]:
    first, *_ = results_of(larva, FishSettings.from_dict(settings))
    files = {role: paths[0].name for role, paths in planes_of(larva.image_paths).items()}
    return {
        "metastases": len(first.foci) if first.is_counted else None,
        "tumour": _area(first) if first.is_counted and first.colour else "",
        "fit": "" if larva.state == "new" and first.registration is None else first.verdict,
        BRIGHTFIELD: files.pop(BRIGHTFIELD, "none"),
        FLUORESCENCE: ", ".join(files.values()) or "none",
    }


def _area(result: LarvaResult) -> str:
    return area_text(result.total("area"), result.specimen.pixel_size_nm)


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
    detector=Detector(DETECTOR_VERSION, _read, _find, _settle),
    cells=_cells,
    leading_cells=3,
    output=_output,
    write_sample=_write_sample,
    shared=_thresholds,
    check=_check,
    replaces={"controls": "threshold"},
    settings_files=lambda settings: template_links(FishSettings.from_dict(settings)),
    smallest_pixel_nm=50,
    length_unit="µm",
)
