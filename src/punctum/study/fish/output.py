"""The figures and words for one larva or for many."""

from collections.abc import Sequence

from punctum.base.text import count_of
from punctum.store.findings import listed
from punctum.study.fish.analysis import BLANK, DOUBTFUL, LarvaResult, area_text
from punctum.study.fish.channels import FLUORESCENCE
from punctum.study.fish.columns import MAIN_TABLES
from punctum.study.fish.methods import methods
from punctum.study.fish.plots.growth import growth_plot
from punctum.study.fish.plots.larvae import Straightened, straightened_plot
from punctum.study.fish.plots.maps import pooled_plot
from punctum.study.fish.plots.regions import group_regions_plot, larva_regions_plot
from punctum.study.fish.tables import ONE_LARVA, Tables
from punctum.study.output import Output, Plot

TITLE = "Fish metastases"
MOST_MAPS = 24
SATURATED_PERCENT = 1


def larva_output(
    colours: Sequence[LarvaResult], straightened: Straightened | None = None
) -> Output:
    """Present one larva in each of its colours, with the picture of its fit if there is one."""
    first = colours[0]
    tables = Tables(colours, first.settings)
    figures: dict[str, Plot] = {}
    if first.is_counted:
        figures["foci_by_region"] = larva_regions_plot(tables.larvae)
    if straightened is not None and first.registration is not None:
        figures["straightened_larva"] = straightened_plot(
            straightened.bare, first.registration, first.points
        )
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
        main_tables=MAIN_TABLES,
    )


def pooled_output(tables: Tables) -> Output:
    """Present many larvae. The foci of those that are left out have a table of their own."""
    groups, notes = tables.pooled.groups(), _limits(tables)
    exported = {"larvae": tables.larvae, "foci": tables.exported_foci(included=True)}
    figures: dict[str, Plot] = {}
    if len(tables.growth):
        exported["growth"] = tables.exported_growth()
    if tables.growth["fold_change"].notna().any():
        figures["growth"] = growth_plot(tables.growth, tables.group_order)
    if not tables.foci["included"].all():
        exported["foci_left_out"] = tables.exported_foci(included=False)
    if len(groups) > MOST_MAPS:
        notes.append(f"There are no maps for more than {MOST_MAPS} groups and time points.")
    elif len(tables.pooled.foci):
        figures["pooled_foci"] = pooled_plot(groups)
        figures["foci_by_region"] = group_regions_plot(groups, tables.group_order)
    return Output(
        TITLE,
        "",
        exported,
        figures,
        tables.settings.to_dict(),
        methods(tables, has_heatmaps="pooled_foci" in figures),
        tuple(notes),
        main_tables=MAIN_TABLES,
    )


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


def metastases_text(count: int) -> str:
    """Count the foci that are metastases."""
    return count_of(count, "metastasis", "metastases")


def injected_text(count: int) -> str:
    """Count the foci that are not."""
    return f"{count_of(count, 'focus', 'foci')} in the injection region"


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
    text = metastases_text(len(larva.foci)) + (f": {places}{others}." if places else ".")
    if injected := len(larva.all_foci) - len(larva.foci):
        text += f" {injected_text(injected)}."
    area = area_text(larva.mass["area"].sum(), larva.specimen.pixel_size_nm)
    return (
        f"{text} The injected mass covers {area}."
        if len(larva.mass)
        else f"{text} No injected mass."
    )


def study_sentence(tables: Tables) -> str:
    """Count the larvae and their foci."""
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
    text += f", with {metastases_text(len(tables.pooled.foci))}"
    if injected := int((tables.foci["included"] & ~tables.foci["metastasis"]).sum()):
        text += f", and {injected_text(injected)}"
    return f"{text}.{rest}"
