"""A study of larvae: its detection, its pooled foci and its report."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import imagecodecs
import pandas as pd

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.fish.settings import BY_HAND, FishSettings
from punctum.store.batch import Detection, Detector
from punctum.store.entry import Entry, link_problems
from punctum.store.findings import listed
from punctum.store.selection import select
from punctum.store.specimen import Specimen
from punctum.store.study import Study
from punctum.store.thumbnails import kept_thumbnail
from punctum.study.fish import larva as fish
from punctum.study.fish import output as fish_output
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE, ROLES, Images, read_larva
from punctum.study.fish.larva import Larva
from punctum.study.fish.output import LABELS, OUTDATED, Pooled, Tables
from punctum.study.fish.pairing import refresh
from punctum.study.fish.plots.larvae import registration_picture
from punctum.study.fish.sample import write_sample
from punctum.study.fish.template import injection_region, template_of
from punctum.study.output import Output, Picture
from punctum.study.overlay import as_jpeg, backdrop
from punctum.study.registry import Kind

LOOSE = "loose"
"""Marks a larva detected outside a study. Saving calls it reviewed, but settles no doubt."""
THUMBNAIL_SIDE = 480
LEFT_OUT = {
    fish.NO_LANDMARKS: "Left out until someone clicks the landmarks, having no brightfield image",
    fish.NO_FLUORESCENCE: "Left out, having no fluorescence image",
    fish.NO_FOCI_SOUGHT: "Left out, as no foci were sought yet",
}


def _read_images(entry: Entry, record: dict[str, Any]) -> Images:
    return read_larva(entry.images, FishSettings.from_dict(record))


def _detect(entry: Entry, record: dict[str, Any]) -> Detection:
    images = _read_images(entry, record)
    accepted: dict[str, Any] = {LOOSE: False}
    if _is_reviewed(entry) and not entry.details.get(BY_HAND):
        # Detection takes the mark away, but the registration has been looked at all the same.
        accepted |= {BY_HAND: entry.details.get(fish.AUTOMATIC)}
    found = fish.search(images, entry.details | accepted, FishSettings.from_dict(record))
    thumbnail = as_jpeg(_backdrop(images, entry))
    return Detection(found.candidates, found.radius, found.details | accepted, thumbnail)


def _inputs(entry: Entry, record: dict[str, Any]) -> Any:
    settings = FishSettings.from_dict(record)
    template, region = template_of(settings), injection_region(settings)
    site = template.to_body(template.regions[region]).round(4).tolist() if region else None
    channels = settings.brightfield, settings.fluorescence
    return site, channels, entry.details.get(fish.REMAPPED, 0)


DETECTOR = Detector(_detect, _inputs)


def needs_detection(entry: Entry, record: dict[str, Any]) -> bool:
    """Say whether an entry's foci were sought under other settings, or far other landmarks."""
    if not entry.stamp or fish.is_outdated(entry.details):
        return fish.is_outdated(entry.details)
    # Landmarks that were moved and then put back need no new search.
    edits = range(entry.details.get(fish.REMAPPED, 0) + 1)
    versions = (replace(entry, details={fish.REMAPPED: count}) for count in edits)
    return all(DETECTOR.stamp(version, record) != entry.stamp for version in versions)


def larva_of(entry: Entry, specimen: Specimen, settings: FishSettings) -> Larva:
    """Return an entry's numbers."""
    return Larva(specimen, settings, FLUORESCENCE in entry.files, _is_reviewed(entry))


def _is_reviewed(entry: Entry) -> bool:
    return entry.state == "reviewed" and not entry.details.get(LOOSE)


def pooled(study: Study, progress: Progress = no_progress) -> Pooled:
    """Return the foci on the template, without larvae that are excluded, doubtful or undetected."""
    if study.kind != KIND.name:
        raise InputError(f"{study.folder} holds a {study.kind} study, not a fish study.")
    larvae = _larvae(study, select(study).names, progress)
    tables = _tables(study, larvae)
    if repeated := _repeated(tables.pooled):
        raise InputError(repeated)
    if tables.pooled.larvae.empty:
        raise TooFewError(" ".join(["No larva can be pooled yet.", *_left_out(larvae)]))
    return tables.pooled


def study_output(
    study: Study, progress: Progress = no_progress, statistics: bool = False
) -> Output:
    """Analyse a study as it stands, and compare its groups if ``statistics``."""
    selection = select(study, DETECTOR)
    larvae = _larvae(study, selection.names, part_of(progress, 0, 0.2))
    tables = _tables(study, larvae)
    output = fish_output.study_output(tables)
    pictures = []
    for done, larva in enumerate(larvae):
        progress(0.2 + 0.4 * done / len(larvae), f"Drawing {larva.specimen.name}")
        pictures.append(_picture(study, larva))
    notes = (*selection.notes, *_left_out(larvae), *_remarks(study, larvae, tables), *output.notes)
    output = replace(output, pictures=tuple(pictures), notes=notes)
    return _compared(output, tables, part_of(progress, 0.6, 1)) if statistics else output


def _larvae(study: Study, names: list[str], progress: Progress) -> list[Larva]:
    settings, larvae = FishSettings.from_dict(study.settings), []
    for done, name in enumerate(names):
        progress(done / len(names), f"Mapping {name}")
        larvae.append(larva_of(study.entry(name), study.specimen(name), settings))
    return larvae


def _tables(study: Study, larvae: list[Larva]) -> Tables:
    labelled = [(larva, study.entry(larva.specimen.name).labels) for larva in larvae]
    return Tables.of(labelled, FishSettings.from_dict(study.settings))


def _compared(output: Output, tables: Tables, progress: Progress) -> Output:
    from punctum.fish.comparison.analysis import analyse
    from punctum.study.fish.compare.inputs import Source
    from punctum.study.fish.compare.output import compare_output

    try:
        if repeated := _repeated(tables.pooled):
            raise InputError(repeated)
        site = fish.injection_site(tables.settings) if injection_region(tables.settings) else None
        source = Source(tables.pooled.foci, tables.pooled.larvae, tables.pooled.template)
        analysis = analyse(source.cohort(), None, site, progress)
    except InputError as error:
        return replace(output, notes=(*output.notes, f"The groups were not compared. {error}"))
    return output.joined(compare_output(analysis))


def _repeated(larvae: Pooled) -> str:
    """Name images with the same labels, whose foci a comparison would take for one larva's."""
    table = larvae.larvae
    same = table.duplicated(["group", "experiment", "time_point", "fish"], keep=False)
    names = listed(list(table.loc[same, "image"]))
    return names and f"These share a larva, group, time point and experiment: {names}."


def _left_out(larvae: list[Larva]) -> list[str]:
    names = defaultdict(list)
    for larva in larvae:
        if larva.left_out in LEFT_OUT:
            names[LEFT_OUT[larva.left_out]].append(larva.specimen.name)
        if larva.verdict == fish.DOUBTFUL:
            doubt = (
                f"{larva.doubts} Left out until someone has looked at this doubtful registration"
            )
            names[doubt].append(larva.specimen.name)
    return [f"{cause}: {listed(of)}." for cause, of in names.items()]


def _remarks(study: Study, larvae: list[Larva], tables: Tables) -> list[str]:
    entries = [study.entry(larva.specimen.name) for larva in larvae]
    uses = Counter(path for entry in entries for path in set(entry.images.values()))
    named = {
        OUTDATED: [entry.name for entry in entries if fish.is_outdated(entry.details)],
        "Counted from their stored foci, though a file is missing or has changed": [
            entry.name for entry in entries if link_problems(entry)
        ],
        "Paired with more than one larva": [path.name for path, n in uses.items() if n > 1],
    }
    remarks = [f"{why}: {listed(names)}." for why, names in named.items() if names]
    if unknown := int(pd.isna(tables.pooled.larvae["pixel_size_nm"]).sum()):
        remarks.append(
            f"The pixel size of {count_of(unknown, 'larva', 'larvae')} is unknown, so lengths and "
            "areas there are in pixels."
        )
    return list(filter(None, [_repeated(tables.pooled), *remarks]))


def _backdrop(images: Images, entry: Entry) -> Any:
    return backdrop(images.get(BRIGHTFIELD, images.get(FLUORESCENCE)), entry.shape, THUMBNAIL_SIDE)


def _picture(study: Study, larva: Larva) -> Picture:
    """Return a larva's place on the contact sheet."""
    entry = study.entry(larva.specimen.name)
    if thumbnail := kept_thumbnail(study, entry):
        picture = imagecodecs.jpeg_decode(thumbnail)
    else:
        picture = _backdrop(
            {} if link_problems(entry) else _read_images(entry, study.settings), entry
        )
    if larva.registration is not None:
        zoom = max(picture.shape[:2]) / max(entry.shape)
        picture = registration_picture(picture, zoom, larva.registration, larva.points)
    count = count_of(len(larva.foci), "focus", "foci") if larva.is_counted else larva.left_out
    doubt = f" DOUBTFUL. {larva.doubts}" * (larva.verdict == fish.DOUBTFUL)
    return Picture(f"{entry.name}: {count}.{doubt}", as_jpeg(picture))


def _row(entry: Entry, specimen: Specimen, record: dict[str, Any]) -> dict[str, Any]:
    larva = larva_of(entry, specimen, FishSettings.from_dict(record))
    return {
        "foci": len(larva.foci) if larva.is_counted else None,
        "fit": "" if entry.state == "new" and larva.registration is None else larva.verdict,
        **{role: entry.files[role].name if role in entry.files else "none" for role in ROLES},
    }


KIND = Kind(
    "fish",
    "focus",
    refresh,
    DETECTOR,
    _read_images,
    _row,
    study_output,
    write_sample,
    LABELS,
    smallest_pixel_nm=50,
)
