"""A study of gold particles. Each step is loaded when it is taken, so that a rerun is quick."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.settings import DETECTOR_VERSION, GoldSettings
from punctum.gold.signalling.settings import SignallingSettings
from punctum.io.settings import ImportSettings
from punctum.store.batch import Detection, Detector, Images
from punctum.store.findings import problem_lines, problem_of
from punctum.store.selection import Selection
from punctum.store.specimen import StudySettings
from punctum.store.study import Study
from punctum.study.gold.files import find_micrographs
from punctum.study.gold.micrograph import Micrograph, read_pixels
from punctum.study.gold.settling import settle
from punctum.study.kind import Kind, Request
from punctum.study.output import Output
from punctum.study.results import Snapshot

if TYPE_CHECKING:
    from punctum.study.gold.analysis import GoldResult


def study_output(
    study: Study[Micrograph], progress: Progress = no_progress, statistics: bool = False
) -> Output:
    """Analyse a study of gold particles as it stands, with its corrections.

    Parameters
    ----------
    study
        The study, after ``refresh`` and ``detect_all``.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.
    statistics
        Also run the tests of clustering and the domain fits, which take longer.

    Returns
    -------
    Output
        The ``summary`` in a sentence, the ``tables`` by name, and the ``problems`` of whatever gave
        no numbers.
    """
    return (
        Snapshot(study, KIND).output(Request(study.folder, statistics, progress=progress)).whole()
    )


def results(
    study: Study[Micrograph], progress: Progress = no_progress, names: Collection[str] | None = None
) -> "list[GoldResult]":
    """Return a result for each image, label and compartment, bar the background.

    The images are those that are not excluded, or those in ``names``. If one fails, all do.
    """
    from punctum.study.gold.analysis import analyse
    from punctum.study.gold.outlines import spelt_alike

    selection = Snapshot(study, KIND).selection
    settings, found = GoldSettings.from_dict(selection.settings), []
    if problems := [p for p in selection.problems if names is None or p.name in names]:
        raise InputError("\n".join(problem_lines(problems)))
    chosen = [s for s in spelt_alike(selection.specimens) if names is None or s.name in names]
    for done, specimen in enumerate(chosen):
        progress(done / len(chosen), f"Clustering {specimen.name}")
        try:
            found += analyse(specimen.in_memory(), settings).subjects
        except ValueError as error:
            raise InputError(problem_of(specimen.name, error).message) from error
    return found


def _find(
    specimen: Micrograph, images: Images, settings: StudySettings, progress: Progress
) -> Detection:
    from punctum.study.gold.detection import find_particles

    return find_particles(specimen, images, settings, progress)


def _cells(specimen: Micrograph, settings: StudySettings) -> dict[str, Any]:
    from punctum.study.gold.analysis import analysed_points
    from punctum.study.gold.outlines import compartment_names

    points, _ = analysed_points(specimen, GoldSettings.from_dict(settings))
    return {"particles": len(points), "outlines": compartment_names(specimen)}


def _output(selection: Selection[Micrograph], request: Request) -> Output:
    from punctum.study.gold.report import gold_output

    return gold_output(selection, request)


def _write_sample(folder: Path) -> dict[str, Any]:
    from punctum.study.gold.sample import write_sample

    return write_sample(folder)


DETECTOR = Detector(DETECTOR_VERSION, read_pixels, _find, settle)
KIND = Kind(
    name="gold",
    specimen_type=Micrograph,
    settings_types=(GoldSettings, ImportSettings, DomainSettings, SignallingSettings),
    replicate_column="animal",
    find=find_micrographs,
    detector=DETECTOR,
    cells=_cells,
    output=_output,
    write_sample=_write_sample,
    replaces={"rule": "length"},
)
