"""A study's larvae together: their tables, their pooled foci and their contact sheet."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.fish.settings import FishSettings
from punctum.store.cache import ResultCache, kept_thumbnail
from punctum.store.findings import listed
from punctum.store.keys import key_of, program_key
from punctum.store.selection import Selection
from punctum.store.workers import ALL_CORES, Workers
from punctum.study.fish import analysis
from punctum.study.fish.analysis import LarvaResult, results_of
from punctum.study.fish.channels import BRIGHTFIELD
from punctum.study.fish.colours import OTHER_HUES
from punctum.study.fish.detection import kept_backdrop
from punctum.study.fish.exclusions import exclusions_output
from punctum.study.fish.groups import groups_output
from punctum.study.fish.larva import BodyChannel, Larva
from punctum.study.fish.outlining import outlined_all
from punctum.study.fish.output import injected_text, metastases_text, pooled_output, study_sentence
from punctum.study.fish.plots.larvae import PICTURE_LEGEND, facing_left, registration_picture
from punctum.study.fish.tables import Tables
from punctum.study.fish.template import injection_region, template_links
from punctum.study.fish.thresholds import imagings_of
from punctum.study.groups import FIGURE
from punctum.study.kind import Request
from punctum.study.output import Output, Picture
from punctum.study.overlay import as_jpeg

FIRST_FIGURES = (FIGURE, "growth", "spread")
LEFT_OUT = {
    analysis.NO_LANDMARKS: "Left out until someone clicks the landmarks, as no body was found",
    analysis.NO_FLUORESCENCE: "Left out, having no fluorescence image",
    analysis.BLANK: "Left out, as the fluorescence image is blank",
    analysis.NO_FOCI_SOUGHT: "Left out, as no foci were sought yet",
}


def fish_output(selection: Selection[Larva], request: Request) -> Output:
    """Present the selected larvae, and compare where their foci lie if statistics are asked for."""
    tables = _tables(selection, part_of(request.progress, 0, 0.2), request.workers)
    output = pooled_output(tables)
    pictures = _pictures(tables, replace(request, progress=part_of(request.progress, 0.2, 0.6)))
    if exclusions := exclusions_output(selection, tables.results):
        output = output.joined(exclusions)
    if groups := groups_output(tables):
        output = output.joined(groups)
    notes = (*_left_out(tables.results), *_remarks(tables), *_markers(tables), *output.notes)
    problems = (*_repeats(tables), *_mixed_markers(tables), *output.problems)
    output = replace(output, pictures=tuple(pictures), notes=notes, problems=problems)
    if request.statistics:
        output = _compared(output, tables, part_of(request.progress, 0.6, 1))
    figures = {name: output.figures[name] for name in FIRST_FIGURES if name in output.figures}
    output = replace(output, figures=figures | output.figures)
    return output.joined(Output("", study_sentence(tables)))


def tables_to_pool(selection: Selection[Larva]) -> Tables:
    """Tabulate the larvae, or say why their foci cannot be pooled."""
    tables = _tables(selection, no_progress, ALL_CORES)
    if repeats := [*_repeats(tables), *_mixed_markers(tables)]:
        raise InputError(" ".join(repeats))
    if tables.pooled.larvae.empty:
        reasons = [*(p.message for p in selection.problems[:1]), *_left_out(tables.results)]
        raise TooFewError(" ".join(["No larva can be pooled yet.", *reasons]))
    return tables


def _tables(selection: Selection[Larva], progress: Progress, workers: Workers) -> Tables:
    """Tabulate the larvae. Any whose threshold has moved since it was outlined is outlined anew."""
    settings = FishSettings.from_dict(selection.settings)
    imagings = imagings_of(selection.specimens, settings)
    larvae, problems = outlined_all(selection.specimens, imagings, settings, progress, workers)
    selection.problems.extend(problems)
    each = (results_of(larva.in_memory(), settings, imagings[larva.id]) for larva in larvae)
    return Tables([result for results in each for result in results], settings)


def _compared(output: Output, tables: Tables, progress: Progress) -> Output:
    from punctum.fish.comparison.analysis import analyse
    from punctum.study.fish.compare.inputs import Source
    from punctum.study.fish.compare.output import compare_output

    try:
        if output.problems:
            raise InputError(output.problems[0])
        settings = tables.settings
        site = analysis.injection_site(settings) if injection_region(settings) else None
        pooled, notes = tables.pooled.to_compare()
        source = Source(pooled.foci, pooled.larvae, pooled.template, notes=notes)
        compared = analyse(source.cohort(), None, site, progress)
    except InputError as error:
        problem = f"Where the foci lie was not compared. {error}"
        return replace(output, problems=(*output.problems, problem))
    where = compare_output(compared).with_folded_figures()
    return output.joined(replace(where, summary=f"As to where the foci lie: {where.summary}"))


def _repeats(tables: Tables) -> list[str]:
    """Name what would count twice: images with one row of the sheet, and files of two larvae."""
    larvae = {result.specimen.image_name: result.specimen for result in tables.results}
    files = ({link.address for link in larva.images.values()} for larva in larvae.values())
    uses = Counter(path for paths in files for path in paths)
    named = {
        "These share a larva, group, time point and experiment": tables.repeated,
        "Paired with more than one larva": [path.name for path, n in uses.items() if n > 1],
    }
    return [f"{cause}: {listed(names)}." for cause, names in named.items() if names]


def _left_out(larvae: Sequence[LarvaResult]) -> list[str]:
    names = defaultdict(list)
    for larva in larvae:
        if larva.left_out in LEFT_OUT:
            names[LEFT_OUT[larva.left_out]].append(larva.specimen.name)
        if larva.verdict == analysis.DOUBTFUL:
            doubt = (
                f"{larva.doubts} Left out until someone has looked at this doubtful registration"
            )
            names[doubt].append(larva.specimen.name)
    return [f"{listed(dict.fromkeys(each))}: {cause}." for cause, each in names.items()]


def _remarks(tables: Tables) -> list[str]:
    pooled = (result.specimen for result in tables.results if not result.left_out)
    unknown = len({larva.image_name for larva in pooled if larva.pixel_size_nm is None})
    images = count_of(unknown, "image")
    remark = f"The pixel size of {images} is unknown, so lengths and areas there are in pixels."
    return [remark] if unknown else []


def _colours_with_bodies(tables: Tables) -> set[BodyChannel]:
    """Return the colours in which larvae were found, where there was a choice of colours."""
    larvae = (result.specimen for result in tables.results)
    bodies = {(larva.body_channel, len(larva.colours or {})) for larva in larvae}
    return {
        body
        for body, colours in bodies
        if body and body.role not in (BRIGHTFIELD, OTHER_HUES) and (body.is_marker or colours > 1)
    }


def _markers(tables: Tables) -> list[str]:
    return sorted(
        f"The larvae were found in {body.name}, which is not measured. To measure it, name it as "
        "a fluorescence channel (--fluorescence)."
        if body.is_marker
        else f"The larvae were found in {body.name}, which is measured too. If it is a vessel "
        "reporter, name only the cells' colour as the fluorescence channel (--fluorescence)."
        for body in _colours_with_bodies(tables)
    )


def _mixed_markers(tables: Tables) -> list[str]:
    """A colour that is set aside in some larvae must be so in all, or vessels pool with cells."""
    bodies = _colours_with_bodies(tables)
    if len(bodies) < 2 or not any(body.is_marker for body in bodies):
        return []
    return [
        "It is unclear which colour shows the cells. Name it as the fluorescence channel "
        "(--fluorescence)."
    ]


def _pictures(tables: Tables, request: Request) -> list[Picture]:
    larvae, settings = tables.results, tables.settings
    cache = ResultCache[Picture](request.folder, "contact sheet")
    shared = key_of(program_key(), settings, template_links(settings))
    keys = [key_of(shared, larva.specimen, larva.role) for larva in larvae]
    for done, (key, larva) in enumerate(zip(keys, larvae, strict=True)):
        request.progress(done / len(larvae), f"Drawing {larva.specimen.name}")
        if key not in cache:
            cache[key] = _picture(larva, kept_thumbnail(request.folder, larva.specimen))
    cache.keep_only(set(keys))
    return [cache[key] for key in keys]


def _picture(result: LarvaResult, thumbnail: bytes) -> Picture:
    """Return a larva's place on the contact sheet."""
    larva = result.specimen
    picture = kept_backdrop(larva, thumbnail, result.settings)
    if result.registration is not None:
        zoom = max(picture.shape[:2]) / max(larva.shape)
        picture = registration_picture(picture, zoom, result.registration, result.points)
        if larva.number:
            picture = facing_left(picture, zoom, result.registration)
    count = metastases_text(len(result.foci)) if result.is_counted else result.left_out
    if result.is_counted and (injected := len(result.all_foci) - len(result.foci)):
        count += f", and {injected_text(injected)}"
    colour = f", {result.colour.name}" if result.colour and len(larva.colours or {}) > 1 else ""
    doubt = f" DOUBTFUL. {result.doubts}" if result.verdict == analysis.DOUBTFUL else ""
    return Picture(f"{larva.name}{colour}: {count}.{doubt}", as_jpeg(picture), PICTURE_LEGEND)
