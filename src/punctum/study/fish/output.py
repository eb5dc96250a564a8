"""The figures and words for one larva or for many."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.text import count_of
from punctum.fish.comparison.density import SMOOTHING
from punctum.store.findings import listed
from punctum.study.fish.analysis import BLANK, DOUBTFUL, LarvaResult, area_text
from punctum.study.fish.channels import FLUORESCENCE
from punctum.study.fish.groups import groups_output
from punctum.study.fish.measures import COUNT_PREFIX
from punctum.study.fish.plots import larvae as plots
from punctum.study.fish.plots.growth import draw_growth
from punctum.study.fish.tables import ONE_LARVA, Tables
from punctum.study.fish.template import injection_region, template_of
from punctum.study.output import Output
from punctum.study.overlay import draw_picture
from punctum.study.style import Drawing

TITLE = "Fish metastases"
MOST_MAPS = 24
SATURATED_PERCENT = 1
ORIGINS = {
    "automatic": "a quarter of a typical tumour's bright core, and above the yolk's glow",
    "controls": "just above the glow of uninjected controls",
    "typed": "set by hand",
}


def larva_output(
    colours: Sequence[LarvaResult], straightened: NDArray[np.uint8] | None = None
) -> Output:
    """Present one larva in each of its colours, with the picture of its fit if there is one."""
    first = colours[0]
    tables = Tables(colours, first.settings)
    figures: dict[str, Drawing] = {}
    if first.is_counted:
        by_colour = tables.larvae.groupby("colour", sort=False)
        counts = {colour: _counts(rows) for colour, rows in by_colour}
        figures["foci_by_region"] = partial(plots.draw_region_counts, counts=counts)
    if straightened is not None:
        figures["straightened_larva"] = partial(draw_picture, picture=straightened)
    sentences = [
        f"{result.colour.name}: {larva_sentence(result)}"
        if tables.colours and result.colour
        else larva_sentence(result)
        for result in colours
    ]
    doubts = [f"Doubtful registration. {first.doubts}"] if first.verdict == DOUBTFUL else []
    return Output(
        f"{TITLE}: {first.specimen.name}",
        " ".join(sentences),
        {"foci": tables.exported_foci(), "larvae": tables.larvae},
        figures,
        first.settings.to_dict(),
        methods(tables),
        (*doubts, *_limits(tables)),
    )


def pooled_output(tables: Tables) -> Output:
    """Present many larvae. The foci of those that are left out have a table of their own."""
    groups, notes = tables.pooled.groups(), _limits(tables)
    exported = {"larvae": tables.larvae, "foci": tables.exported_foci(included=True)}
    figures: dict[str, Drawing] = {}
    if len(tables.growth):
        exported["growth"] = tables.exported_growth()
    if tables.growth["fold_change"].notna().any():
        figures["growth"] = partial(draw_growth, growth=tables.growth)
    if not tables.foci["included"].all():
        exported["foci_left_out"] = tables.exported_foci(included=False)
    if 0 < len(groups) <= MOST_MAPS:
        figures["pooled_foci"] = partial(plots.draw_pooled, groups=groups)
        figures["foci_by_region"] = partial(
            plots.draw_region_counts, counts={g.title: _counts(g.larvae) for g in groups}
        )
    elif groups:
        notes.append(f"There are no maps for more than {MOST_MAPS} groups and time points.")
    growth = (
        " Growth is the area of the mass and all foci, over that at the larva's first time point."
    )
    output = Output(
        TITLE,
        _study_sentence(tables),
        exported,
        figures,
        tables.settings.to_dict(),
        f"{methods(tables)}{growth if len(tables.growth) else ''} Doubtful registrations were "
        "pooled only after a visual check. Heatmaps are Gaussian kernel estimates (standard "
        f"deviation {SMOOTHING:.0%} of body length), divided by the number of larvae in which each "
        "place was seen.",
        tuple(notes),
    )
    compared = groups_output(tables)
    return output.joined(compared) if compared else output


def methods(tables: Tables) -> str:
    """Describe the analysis for a paper."""
    settings, results = tables.settings, tables.results
    region = injection_region(settings)
    is_first_detector = any(result.is_counted and result.colour is None for result in results)
    sentences = [
        f"Each larva was mapped onto a template {template_of(settings).length:.0f} px long by its "
        "outline, snout, tail, eye and yolk."
    ]
    if any(result.specimen.body_channel for result in results):
        sentences.append("These were found by a neural network trained on simulated larvae.")
    if placed := len(
        {
            r.specimen.id
            for r in results
            if r.specimen.landmarks not in (None, r.specimen.found_landmarks)
        }
    ):
        sentences.append(f"They were placed by hand in {count_of(placed, 'larva', 'larvae')}.")
    if any(result.specimen.neighbours for result in results):
        sentences.append("Signal where two larvae overlapped was given to neither.")
    if is_first_detector:
        sentences.append(
            "Foci were detected as local peaks of fluorescence; a focus's area is the pixels above "
            "half its height."
        )
    elif imagings := list(dict.fromkeys(result.imaging for result in results if result.imaging)):
        levels = "; ".join(
            f"{f'{one.label}: ' if one.label else ''}{one.threshold.level:,.7g} counts, "
            f"{ORIGINS[one.threshold.origin]}"
            for one in imagings
        )
        sentences.append(
            "After smoothing by a pixel, all signal in the body over one threshold was outlined "
            f"({levels}). Touching cells were split, and fainter cells were added at the "
            "sensitivity given for each larva, outlined at half their height."
        )
    sentences.append("Intensities are sums above the local background.")
    if edited := sum(
        bool(result.specimen.edits)
        for result in results
        if result.role in (result.specimen.edits or {})
    ):
        sentences.append(f"Outlines were corrected by hand in {count_of(edited, 'image')}.")
    if region is None:
        sentences.append("No injected mass was set aside.")
    else:
        counted = is_first_detector or settings.count_injection_region
        sentences.append(
            f"A mass in the {region} was taken as the injected cells, and foci there were "
            f"{'' if counted else 'not '}counted as metastases. Distances from the injection site "
            "run from the middle of that region."
        )
    return " ".join([*sentences, "Spread was measured as by Stirling et al. (QuantiFish)."])


def _limits(tables: Tables) -> list[str]:
    """Count the larvae whose numbers are right but limited."""
    larvae = tables.larvae[tables.larvae["foci"].notna()]
    if larvae.empty:
        return []
    limited = {
        f"Over {SATURATED_PERCENT}% of the signal is saturated, so intensities are too low "
        "and areas may be too large": larvae["saturated_percent"] > SATURATED_PERCENT,
        "Bright specks beside the body were not counted": larvae["specks_beside"] > 0,
        "Partly out of frame, and counted for what was seen": larvae["seen_percent"] < 100,
        "Overlapped by another larva, and counted without the part that they share": (
            larvae["overlap_percent"] > 0
        ),
    }
    notes = [
        f"{listed(dict.fromkeys(larvae.loc[rows, 'image']))}: {why}."
        for why, rows in limited.items()
        if rows.any()
    ]
    ways = larvae.groupby("colour" if tables.colours else lambda _: "")["imaging"].unique()
    if differing := [label for labels in ways if len(labels) > 1 for label in labels]:
        notes.append(
            f"These larvae were imaged in different ways ({', '.join(differing)}). Each way has "
            "its own threshold, and intensities are not compared between them."
        )
    return notes


def _counts(larvae: pd.DataFrame) -> pd.DataFrame:
    counts = larvae[[name for name in larvae if name.startswith(COUNT_PREFIX)]]
    return counts.rename(columns=lambda name: name.removeprefix(COUNT_PREFIX)).astype(float)


def larva_sentence(larva: LarvaResult) -> str:
    """Say what was found in one larva and colour."""
    if larva.registration is None:
        return "The larva has no landmarks yet."
    if larva.left_out == BLANK:
        return "The larva is mapped. Its fluorescence image is blank."
    if not larva.is_counted:
        has_signal = FLUORESCENCE in larva.specimen.files
        why = "No foci were sought yet" if has_signal else "It has no fluorescence"
        return f"The larva is mapped. {why}."
    counts = larva.foci["region"].value_counts()
    places = ", ".join(f"{count} {region}" for region, count in counts.head(3).items())
    others = " and others" if len(counts) > 3 else ""
    text = count_of(len(larva.foci), "focus", "foci") + (f": {places}{others}." if places else ".")
    if injected := len(larva.all_foci) - len(larva.foci):
        text += f" {injected} more in the injection region."
    area = area_text(larva.mass["area"].sum(), larva.specimen.pixel_size_nm)
    return (
        f"{text} The injected mass covers {area}."
        if len(larva.mass)
        else f"{text} No injected mass."
    )


def _study_sentence(tables: Tables) -> str:
    included = tables.larvae[tables.larvae["included"]]
    left_out = tables.larvae["image"].nunique() - included["image"].nunique()
    in_dishes = any(result.specimen.number for result in tables.results)
    lost = count_of(left_out, "larva", "larvae") if in_dishes else count_of(left_out, "image")
    rest = f" {lost} left out." if left_out else ""
    if included.empty:
        return f"No larva could be pooled.{rest}"
    larvae, images = len(included.drop_duplicates(ONE_LARVA)), included["image"].nunique()
    groups = len(set(included["group"]) - {""})
    text = count_of(larvae, "larva", "larvae") + (f" in {groups} groups" if groups > 1 else "")
    if images > larvae:
        text += f" ({images:,} images)"
    text += f", with {count_of(len(tables.pooled.foci), 'focus', 'foci')}"
    if injected := int((tables.foci["included"] & ~tables.foci["metastasis"]).sum()):
        text += f" and {injected:,} more in the injection region"
    return f"{text}.{rest}{_growth_sentence(tables)}"


def _growth_sentence(tables: Tables) -> str:
    """Give the range of growth by each larva's last time point."""
    last = tables.growth.dropna(subset="fold_change").groupby([*ONE_LARVA, "colour"]).tail(1)
    text = ""
    for colour, folds in last.groupby("colour", sort=False)["fold_change"]:
        span = f" ({folds.min():.2f} to {folds.max():.2f})" if len(folds) > 1 else ""
        whose = f" in {colour}" if colour else ""
        text += f" The median fold change of tumour area{whose} is {folds.median():.2f}{span}."
    return text
