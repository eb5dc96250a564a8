"""The tables, figures and words for one larva or for many."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.text import count_of
from punctum.base.units import with_units
from punctum.fish.comparison.density import SMOOTHING, weighted_density
from punctum.fish.settings import FishSettings
from punctum.fish.template import Template
from punctum.study.fish.analysis import DOUBTFUL, LarvaResult
from punctum.study.fish.channels import FLUORESCENCE
from punctum.study.fish.measures import COUNT_PREFIX, MEASURES, WORDS, larva_row
from punctum.study.fish.plots import larvae as plots
from punctum.study.fish.template import injection_region, template_of
from punctum.study.groups import compared_if_grouped
from punctum.study.output import Output
from punctum.study.overlay import draw_picture

TITLE = "Fish metastases"
IDENTITY = ["image", "larva", "group", "time_point", "experiment"]
FOCUS_COLUMNS = [
    "id", "y", "x", "template_y", "template_x", "region", "area", "intensity",
    "injection_distance", "source", "score",
]  # fmt: skip
IN_TEMPLATE_PIXELS = {
    "template_y": "template_y_px",
    "template_x": "template_x_px",
    "injection_distance": "injection_distance_template_px",
}
DENSITY_AREA = 1000
MOST_MAPS = 24


@dataclass(frozen=True)
class Group:
    """The larvae of one group at one time point. ``foci`` has ``y`` and ``x`` on the template."""

    name: str
    foci: pd.DataFrame
    larvae: pd.DataFrame
    template: Template

    @property
    def title(self) -> str:
        """The name, with the number of larvae."""
        return f"{self.name} ({count_of(len(self.larvae), 'larva', 'larvae')})"

    @cached_property
    def density(self) -> NDArray[np.float64]:
        """Foci for each larva and ``DENSITY_AREA``, so that groups of any size share a scale."""
        if self.foci.empty:
            return np.zeros(self.template.shape)
        yx = self.foci[["y", "x"]].to_numpy(float)
        shares = weighted_density(yx, np.ones(len(yx)), self.template)
        return shares * (DENSITY_AREA * len(yx) / len(self.larvae))


@dataclass(frozen=True)
class Pooled:
    """The larvae that count, and their foci with ``y`` and ``x`` on the template.

    Both tables have ``image``, ``fish``, ``group``, ``time_point`` and ``experiment``.
    """

    foci: pd.DataFrame
    larvae: pd.DataFrame
    template: Template

    def groups(self) -> list[Group]:
        """Split by group and time point."""
        keys, timed = ["group", "time_point"], self.larvae["time_point"].nunique() > 1
        return [
            Group(
                ", ".join(filter(None, [group, time] if timed else [group])) or "All larvae",
                self.foci[self.foci["image"].isin(larvae["image"])],
                larvae,
                self.template,
            )
            for (group, time), larvae in self.larvae.groupby(keys, sort=False)
        ]


@dataclass(frozen=True)
class Tables:
    """A row for each larva, with units, and for each focus, in pixels, pooled or not."""

    larvae: pd.DataFrame
    foci: pd.DataFrame
    settings: FishSettings

    @classmethod
    def of(cls, larvae: Sequence[LarvaResult], settings: FishSettings) -> Self:
        """Tabulate larvae."""
        rows = [larva_row(larva) for larva in larvae]
        columns = [*IDENTITY, "included", "left_out", "foci", "pixel_size_nm"]
        table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=columns)
        parts = [larva.foci[FOCUS_COLUMNS] for larva in larvae]
        foci = pd.concat(parts or [pd.DataFrame(columns=FOCUS_COLUMNS)], ignore_index=True)
        owners = table.loc[table.index.repeat([len(part) for part in parts]), IDENTITY]
        foci = owners.reset_index(drop=True).join(foci)
        return cls(table.astype({"included": bool}), foci, settings)

    @cached_property
    def pooled(self) -> Pooled:
        """The larvae that are not left out."""
        larvae = self.larvae[self.larvae["included"]]
        foci = self.foci[self.foci["image"].isin(larvae["image"])]
        names = {"y": "image_y", "x": "image_x", "template_y": "y", "template_x": "x"}
        return Pooled(
            foci.rename(columns=names | {"larva": "fish"}).reset_index(drop=True),
            larvae.rename(columns={"larva": "fish"}).reset_index(drop=True),
            template_of(self.settings),
        )

    def exported(self, table: pd.DataFrame) -> pd.DataFrame:
        """Give each focus the units of its own image."""
        sizes = table["image"].map(self.larvae.set_index("image")["pixel_size_nm"])
        parts = [
            named_units(rows, None if pd.isna(size) else size)
            for size, rows in table.groupby(sizes.astype(float), dropna=False, sort=False)
        ]
        return pd.concat(parts or [named_units(table, None)]).sort_index().reset_index(drop=True)


def named_units(table: pd.DataFrame, pixel_size_nm: float | None) -> pd.DataFrame:
    """Put the unit into each heading."""
    return with_units(table.rename(columns=IN_TEMPLATE_PIXELS), pixel_size_nm)


def larva_output(larva: LarvaResult, straightened: NDArray[np.uint8] | None = None) -> Output:
    """Present one larva, with the picture of its fit if there is one."""
    tables = Tables.of([larva], larva.settings)
    figures = {}
    if larva.is_counted:
        figures["foci_by_region"] = partial(
            plots.draw_region_counts, counts={"": _counts(tables.larvae)}
        )
    if straightened is not None:
        figures["straightened_larva"] = partial(draw_picture, picture=straightened)
    return Output(
        f"{TITLE}: {larva.specimen.name}",
        _larva_sentence(larva),
        {"foci": tables.exported(tables.foci), "larvae": tables.larvae},
        dict(figures),
        larva.settings.to_dict(),
        methods(larva.settings),
        (f"Doubtful registration. {larva.doubts}",) if larva.verdict == DOUBTFUL else (),
    )


def pooled_output(tables: Tables) -> Output:
    """Present many larvae. The foci of those that are left out have a table of their own."""
    pooled, groups = tables.pooled, tables.pooled.groups()
    counts = tables.foci["image"].isin(pooled.larvae["image"])
    exported = {"larvae": tables.larvae, "foci": tables.exported(tables.foci[counts])}
    if not counts.all():
        exported["foci_left_out"] = tables.exported(tables.foci[~counts])
    figures, notes = {}, []
    if 0 < len(groups) <= MOST_MAPS:
        maps = {group.title: (group.foci, group.density) for group in groups}
        figures["pooled_foci"] = partial(plots.draw_pooled, maps=maps, template=pooled.template)
        figures["foci_by_region"] = partial(
            plots.draw_region_counts, counts={g.title: _counts(g.larvae) for g in groups}
        )
    elif groups:
        notes.append(f"There are no figures for more than {MOST_MAPS} groups and time points.")
    output = Output(
        TITLE,
        _study_sentence(tables),
        exported,
        dict(figures),
        tables.settings.to_dict(),
        f"{methods(tables.settings)} Doubtful registrations were pooled only after a visual "
        f"check. Heatmaps are Gaussian kernel estimates (standard deviation {SMOOTHING:.0%} of "
        "body length), divided by the number of larvae.",
        tuple(notes),
    )
    compared = compared_if_grouped(tables.larvae[tables.larvae["included"]], MEASURES, WORDS)
    return output.joined(compared) if compared else output


def methods(settings: FishSettings) -> str:
    """Describe the analysis for a paper."""
    region, template = injection_region(settings), template_of(settings)
    mass = (
        f"A mass in the {region} was taken as the injected cells and measured apart from the "
        "foci, and distances from the injection site run from the middle of that region."
        if region
        else "No injected mass was set aside."
    )
    return (
        f"Each larva was mapped onto a template {template.length:.0f} px long by its outline, "
        "snout, tail, eye and yolk. Foci were detected as local peaks of fluorescence "
        "at the sensitivity given for each larva; a focus's area is the pixels above half its "
        f"height, and its intensity their sum above the local background. {mass} Spread was "
        "measured as by Stirling et al. (QuantiFish)."
    )


def _counts(larvae: pd.DataFrame) -> pd.DataFrame:
    counts = larvae[[name for name in larvae if name.startswith(COUNT_PREFIX)]]
    return counts.rename(columns=lambda name: name.removeprefix(COUNT_PREFIX)).astype(float)


def _larva_sentence(larva: LarvaResult) -> str:
    if larva.registration is None:
        return "The larva has no landmarks yet."
    if not larva.is_counted:
        sought = (
            "No foci were sought yet"
            if FLUORESCENCE in larva.specimen.files
            else "It has no fluorescence"
        )
        return f"The larva is mapped. {sought}."
    counts = larva.foci["region"].value_counts()
    places = ", ".join(f"{count} {region}" for region, count in counts.head(3).items())
    others = " and others" if len(counts) > 3 else ""
    where = f": {places}{others}" if places else ""
    mass = "The injected mass is reported apart." if len(larva.mass) else "No injected mass."
    return f"{count_of(len(larva.foci), 'focus', 'foci')}{where}. {mass}"


def _study_sentence(tables: Tables) -> str:
    larvae, left_out = tables.pooled.larvae, int((~tables.larvae["included"]).sum())
    groups = len(set(larvae["group"]) - {""})
    where = f" in {groups} groups" if groups > 1 else ""
    foci = count_of(len(tables.pooled.foci), "focus", "foci")
    text = f"{count_of(len(larvae), 'larva', 'larvae')}{where}, with {foci}."
    text = text if len(larvae) else "No larva could be pooled."
    return f"{text} {left_out:,} left out." if left_out else text
