"""How dense each label is in each compartment, above background, by image and by animal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from punctum.base.text import count_of, number_text, p_text
from punctum.base.units import NM_PER_UNIT, size_in
from punctum.gold.labelling import is_background, labelling_index, subtract_background
from punctum.gold.settings import GoldSettings
from punctum.store.findings import listed
from punctum.store.specimen import REGION
from punctum.study.gold.analysis import subject_of
from punctum.study.gold.image_report import ImageReport
from punctum.study.gold.labels import UNSIZED
from punctum.study.gold.outlines import WHOLE_IMAGE
from punctum.study.gold.plots.compartments import count_against_area_plot, densities_plot
from punctum.study.output import Output, Plot

ANIMAL = ["group", "experiment", "time_point", "animal"]
SUBJECT = ["compartment", "label"]
DENSITIES = ["density", "background_density", "net_density"]
LEAST_FOR_CORRELATION = 3
MAX_SUBJECTS_TOLD = 6


@dataclass(frozen=True)
class Labelling:
    """A row per image, outline and label. ``area`` is in µm² if ``calibrated``, or else in px²."""

    outlines: pd.DataFrame
    all_images: tuple[str, ...]

    @cached_property
    def images(self) -> pd.DataFrame:
        """A row per image, compartment and label, but none for the background.

        Where whole images are kept, the few that have a region are not.
        """
        rows = self.outlines[~self.outlines["compartment"].map(is_background).astype(bool)]
        if (is_whole := rows["compartment"] == WHOLE_IMAGE).any():
            rows = rows[is_whole]
        sums = rows[rows["area"] > 0].groupby(
            ["image", *ANIMAL, "calibrated", *SUBJECT], sort=False, as_index=False
        )
        table = sums.agg({"particles": "sum", "area": "sum", "background_density": "first"})
        density = table["particles"] / table["area"]
        return table.assign(density=density, net_density=density - table["background_density"])

    @cached_property
    def subjects(self) -> list[tuple[str, str]]:
        """Each label and compartment that some image has, bar the background."""
        return list(
            dict.fromkeys(zip(self.images["label"], self.images["compartment"], strict=True))
        )

    @property
    def has_background(self) -> bool:
        """Whether any image has an outline of background."""
        return bool(self.outlines["background_density"].notna().any())

    @property
    def is_outlined(self) -> bool:
        """Whether any image has an outline."""
        return bool((self.outlines["compartment"] != WHOLE_IMAGE).any())

    def animals(self) -> pd.DataFrame:
        """Return a row per animal, compartment and label. Densities are the mean of its images'."""
        rows = self.images[self.images["animal"] != ""]
        how = {"image": "size", "particles": "sum", "area": "sum"} | dict.fromkeys(
            DENSITIES, "mean"
        )
        table = rows.groupby([*ANIMAL, "calibrated", *SUBJECT], sort=False, as_index=False).agg(how)
        return table.rename(columns={"image": "images"})


def labelling_of(reports: Sequence[ImageReport]) -> Labelling:
    """Gather the images' counts. A whole frame never stands in for an outline that it lacks."""
    labels = list(dict.fromkeys(label for report in reports for label in report.counts["label"]))
    table = pd.concat([_rows(report, labels) for report in reports], ignore_index=True)
    is_whole = table["compartment"] == WHOLE_IMAGE
    # A few unnamed regions among many whole frames are no reason to drop the frames.
    mostly_whole = 2 * table.loc[is_whole, "image"].nunique() > len(reports)
    if not (mostly_whole and (table.loc[~is_whole, "compartment"] == REGION).all()):
        table = table[~is_whole].reset_index(drop=True)
    table["density"] = table["particles"] / table["area"].where(table["area"] > 0)
    names = tuple(report.row["image"] for report in reports)
    return Labelling(subtract_background(table, ["calibrated", *ANIMAL]), names)


def labelling_output(labelling: Labelling, settings: GoldSettings) -> Output:
    """Present the densities, and test whether a label prefers a compartment."""
    tables = {"compartments": with_density_units(labelling.outlines)}
    if len(animals := labelling.animals()):
        tables["animals"] = with_density_units(animals)
    if not labelling.is_outlined and len(labelling.subjects) == 1:
        return Output("", "", tables)
    alike = _in_one_unit(labelling.outlines)
    unit = "µm²" if alike["calibrated"].all() else "px²"
    figures: dict[str, Plot] = {}
    sentences, methods = [], ""
    if len(images := _in_one_unit(labelling.images)):
        measure = "net_density" if images["net_density"].notna().any() else "density"
        figures["densities"] = densities_plot(images, measure, unit)
        sentences.append(_density_sentence(images, measure, unit))
    if len(lines := _count_against_area(alike)):
        tables["count_against_area"] = lines
        drawn = alike.merge(lines[SUBJECT].drop_duplicates())
        figures["count_against_area"] = count_against_area_plot(drawn, unit)
    if len(index := _labelling_index(alike, settings.seed)):
        tables["labelling_index"] = index
        sentences += _preferences(index)
        methods = (
            "Preference for a compartment was tested within each group by Mayhew's relative "
            "labelling index, against random divisions of each image's particles by area. Since "
            "particles may come in clusters, with three or more images their own excesses also had "
            "to pass a t-test."
        )
    notes = tuple(_notes(labelling))
    return Output("", " ".join(sentences), tables, figures, methods=methods, notes=notes)


def with_density_units(table: pd.DataFrame) -> pd.DataFrame:
    """Give each row's area and densities under the headings of its unit."""
    calibrated, columns = table["calibrated"].astype(bool), {}
    for name, values in table.drop(columns="calibrated").items():
        if name not in ("area", *DENSITIES):
            columns[name] = values
            continue
        physical, in_pixels = ("nm2", "px2") if name == "area" else ("per_um2", "per_px2")
        if calibrated.any():
            factor = NM_PER_UNIT["um"] ** 2 if name == "area" else 1
            columns[f"{name}_{physical}"] = (values * factor).where(calibrated)
        if not calibrated.all():
            columns[f"{name}_{in_pixels}"] = values.mask(calibrated)
    return pd.DataFrame(columns)


def _rows(report: ImageReport, labels: list[str]) -> pd.DataFrame:
    """Return an image's counts, with 0 for each label that only other images have."""
    counts, size = report.counts, report.row["pixel_size_nm"]
    own = list(dict.fromkeys(counts["label"]))
    outlines = counts[counts["label"] == own[0]]
    if own == [UNSIZED] and len(labels) > 1 and not report.row["particles"]:
        counts = counts[:0]
    # Points with no size might be of any label, and classes cannot be told from sizes.
    kinds = {_kind(label) for label in counts["label"]}
    absent = [label for label in labels if label not in own and kinds <= {_kind(label)}]
    if zeros := [outlines.assign(label=label, particles=0) for label in absent if label != UNSIZED]:
        counts = pd.concat([counts, *zeros])
    sheet = {name: report.row[name] for name in ("image", *ANIMAL)}
    area = counts["area"] * ((size / NM_PER_UNIT["um"]) ** 2 if size else 1)
    return counts.assign(**sheet, area=area, calibrated=bool(size))[
        [*sheet, "outline", *SUBJECT, "particles", "area", "calibrated"]
    ]


def _kind(label: str) -> str:
    return UNSIZED if label == UNSIZED else "size" if size_in(label) else "class"


def _in_one_unit(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["calibrated"]] if table["calibrated"].any() else table


def _density_sentence(images: pd.DataFrame, measure: str, unit: str) -> str:
    if images["group"].nunique() > 1:
        return ""  # A mean over unlike groups would describe none of them.
    replicate = "animal" if (images["animal"] != "").all() else "image"
    each = images.groupby([*SUBJECT, replicate], sort=False)[measure].mean().dropna()
    means = each.groupby(SUBJECT, sort=False).mean()
    parts = [
        f"{subject_of(label, compartment)}, {number_text(mean)}"
        for (compartment, label), mean in means.head(MAX_SUBJECTS_TOLD).items()
    ]
    count = each.index.get_level_values(replicate).nunique()
    over = f", as the mean of {count_of(count, replicate)}" if count > 1 else ""
    return f"{measure.replace('_', ' ').capitalize()} per {unit}{over}: {'; '.join(parts)}."


def _count_against_area(outlines: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (group, compartment, label), own in outlines.groupby(["group", *SUBJECT], sort=False):
        is_shape = compartment != WHOLE_IMAGE and not is_background(compartment)
        is_alike = np.allclose(own["area"], own["area"].iloc[0], atol=0)
        if is_shape and len(own) >= LEAST_FOR_CORRELATION and not is_alike:
            both, varies = own[["area", "particles"]], own["particles"].nunique() > 1
            r, rho = (
                both.corr(how).iloc[0, 1] if varies else np.nan for how in ("pearson", "spearman")
            )
            slope = np.polyfit(own["area"], own["particles"], 1)[0]
            rows.append((group, compartment, label, len(own), r, rho, slope))
    slope_heading = "slope_per_um2" if outlines["calibrated"].all() else "slope_per_px2"
    headings = ["group", *SUBJECT, "outlines", "pearson_r", "spearman_rho", slope_heading]
    return pd.DataFrame(rows, columns=headings)


def _labelling_index(outlines: pd.DataFrame, seed: int) -> pd.DataFrame:
    divided = outlines[outlines.groupby("image")["compartment"].transform("nunique") > 1]
    tables = {
        cell: labelling_index(own, seed)
        for cell, own in divided.groupby(["group", "time_point"], sort=False)
    }
    if not tables:
        return pd.DataFrame()
    return pd.concat(tables, names=["group", "time_point", "row"]).droplevel("row").reset_index()


def _preferences(index: pd.DataFrame) -> list[str]:
    if index[["group", "time_point"]].value_counts().size > 1:
        preferred = index[index["preferred"]].groupby(["label", "compartment"], sort=False)
        return [
            f"{label} prefers {compartment} in {listed(own['group'].unique())}."
            for (label, compartment), own in list(preferred)[:MAX_SUBJECTS_TOLD]
        ]
    return [
        f"{row.label} prefers {row.compartment} (labelling index {row.labelling_index:.2g}, "
        f"{p_text(row.p_value)})."
        for row in index[index["preferred"]].head(MAX_SUBJECTS_TOLD).itertuples()
    ]


def _notes(labelling: Labelling) -> Iterator[str]:
    images = labelling.images
    for compartment, own in images.groupby("compartment", sort=False):
        present = set(own["image"])
        lacking = [name for name in labelling.all_images if name not in present]
        if lacking and compartment == WHOLE_IMAGE:
            yield f"Not compared with the whole images, having a region: {listed(lacking)}."
        elif lacking:
            yield f"Left out of {compartment}, having no such outline: {listed(lacking)}."
    if labelling.has_background and len(bare := images[images["net_density"].isna()]):
        names = listed(bare["image"].unique())
        yield f"No net density, for lack of a background in the image or its animal: {names}."
    borrowing = labelling.outlines.loc[labelling.outlines["background_from"] == "animal", "image"]
    if len(borrowing):
        names = listed(borrowing.unique())
        yield f"The background of its animal's other images was used for {names}."
    unsized = images[(images["label"] == UNSIZED) & (images["particles"] > 0)]
    if len(unsized) and images["label"].nunique() > 1:
        names = listed(unsized["image"].unique())
        yield f"Points with no size are counted apart, as '{UNSIZED}', in {names}."
