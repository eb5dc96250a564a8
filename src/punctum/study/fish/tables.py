"""A study's tables: a row for each larva, for each focus, and for each step of growth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.text import count_of
from punctum.base.units import NM_PER_UNIT, with_units
from punctum.fish.comparison.cohort import SEEN
from punctum.fish.comparison.density import foci_per_larva
from punctum.fish.growth import SAME_LARVA, in_order, measure_growth
from punctum.fish.seen import Seen
from punctum.fish.settings import FishSettings
from punctum.fish.template import Template
from punctum.study.fish.analysis import LarvaResult
from punctum.study.fish.measures import larva_row
from punctum.study.fish.template import template_of

IDENTITY = ["image", "larva", "group", "time_point", "experiment", "colour"]
ONE_LARVA = ["group", "experiment", "larva"]
FOCUS_COLUMNS = [
    "id", "y", "x", "template_y", "template_x", "region", "metastasis", "in_injection_region",
    "area", "intensity", "volume_um3", "saturated", "injection_distance", "source", "score",
]  # fmt: skip
HEADINGS = {
    "template_y": "template_y_px",
    "template_x": "template_x_px",
    "injection_distance": "injection_distance_template_px",
    "saturated": "saturated_px2",
}
DENSITY_AREA = 1000


@dataclass(frozen=True)
class Group:
    """The larvae of one group, colour and time point. ``foci`` has y and x on the template."""

    group: str
    time_point: str
    foci: pd.DataFrame
    larvae: pd.DataFrame
    template: Template
    colour: str = ""

    @property
    def name(self) -> str:
        """What tells it from the study's others."""
        return ", ".join(filter(None, [self.group, self.occasion])) or "All larvae"

    @property
    def occasion(self) -> str:
        """Its colour and time point, as far as the study has several."""
        return ", ".join(filter(None, [self.colour, self.time_point]))

    @property
    def title(self) -> str:
        """The name, with the number of larvae."""
        return f"{self.name} ({count_of(len(self.larvae), 'larva', 'larvae')})"

    @cached_property
    def density(self) -> NDArray[np.float64]:
        """Foci for each larva and ``DENSITY_AREA``, so that groups of any size share a scale."""
        seen = [Seen(*ends) for ends in self.larvae[list(SEEN)].to_numpy()]
        yx = self.foci[["y", "x"]].to_numpy(float)
        return DENSITY_AREA * foci_per_larva(yx, seen, self.template)


@dataclass(frozen=True)
class Pooled:
    """The larvae that count, and their metastases with ``y`` and ``x`` on the template.

    Both tables have ``image``, ``fish``, ``group``, ``time_point``, ``experiment`` and ``colour``.
    ``colours`` names the colours if larvae have several.
    """

    foci: pd.DataFrame
    larvae: pd.DataFrame
    template: Template
    colours: tuple[str, ...] = ()

    def in_colour(self, colour: str) -> "Pooled":
        """Keep one of its colours."""
        foci, larvae = (table[table["colour"] == colour] for table in (self.foci, self.larvae))
        return Pooled(foci, larvae, self.template)

    def to_compare(self) -> tuple["Pooled", tuple[str, ...]]:
        """Return the one colour in which groups are compared, with a note if there are others."""
        if not self.colours:
            return self, ()
        note = (
            f"Where the foci lie is compared in {self.colours[0]}. For another colour, name that "
            "one first as the fluorescence channel (--fluorescence)."
        )
        return self.in_colour(self.colours[0]), (note,)

    def groups(self) -> list[Group]:
        """Split by colour, by group and then by time point, from the earliest."""
        times = in_order(self.larvae["time_point"])
        groups = []
        for colour in self.colours or [""]:
            own = self.in_colour(colour) if colour else self
            for group, larvae in own.larvae.groupby("group", sort=False):
                for time in times:
                    if len(then := larvae[larvae["time_point"] == time]):
                        foci = own.foci[own.foci["image"].isin(then["image"])]
                        shown = time if len(times) > 1 else ""
                        groups.append(Group(group, shown, foci, then, self.template, colour))
        return groups


@dataclass(frozen=True)
class Tables:
    """Larvae, whether they are pooled or not. ``results`` match the rows of ``larvae``."""

    results: Sequence[LarvaResult]
    settings: FishSettings

    @cached_property
    def colours(self) -> tuple[str, ...]:
        """The colours' names, if any larva has several."""
        rows = self._rows[self._rows["colour"] != ""]
        return tuple(rows["colour"].unique()) if rows["image"].duplicated().any() else ()

    @cached_property
    def group_order(self) -> list[str]:
        """The groups that count, as they first appear in time. That decides their colours."""
        rows = self._rows[self._rows["included"]]
        by_time = (rows.loc[rows["time_point"] == t, "group"] for t in in_order(rows["time_point"]))
        names = dict.fromkeys(name for groups in by_time for name in groups)
        return sorted(names, key=lambda name: name == "")

    @cached_property
    def larvae(self) -> pd.DataFrame:
        """A row for each larva and colour, with units."""
        table = self._rows.copy()
        if len(self.growth):
            keys = [*SAME_LARVA, "time_point"]
            own = self._tumours[keys].merge(self.growth, "left", keys)
            table["fold_change"] = own["fold_change"].to_numpy()
        if self.colours:
            areas, is_first = self._tumours["area"], table["colour"] == self.colours[0]
            first = table["image"].map(areas[is_first].set_axis(table.loc[is_first, "image"]))
            table["colour_ratio"] = (areas / first.where(first > 0)).mask(is_first)
        return table

    @cached_property
    def foci(self) -> pd.DataFrame:
        """A row for each focus, in pixels."""
        parts = [result.all_foci[FOCUS_COLUMNS] for result in self.results]
        foci = pd.concat(parts or [pd.DataFrame(columns=FOCUS_COLUMNS)], ignore_index=True)
        rows = self._rows.index.repeat([len(part) for part in parts])
        owners = self._rows.loc[rows, [*IDENTITY, "included", "pixel_size_nm"]]
        return owners.reset_index(drop=True).join(foci).astype({"metastasis": bool})

    @cached_property
    def repeated(self) -> list[str]:
        """The images that count and share a row of the sheet, so that a larva would count twice."""
        rows = self._rows[self._rows["included"]]
        same = rows.duplicated([*ONE_LARVA, "time_point", "colour"], keep=False)
        return list(dict.fromkeys(rows.loc[same, "image"]))

    @cached_property
    def growth(self) -> pd.DataFrame:
        """A row for each larva and later time point. Areas are in µm², or else in pixels."""
        tumours = self._tumours
        outlined = [result.colour is not None for result in self.results]
        twice = tumours.duplicated([*SAME_LARVA, "time_point"], keep=False)
        return measure_growth(tumours[np.array(outlined, dtype=bool) & ~twice])

    @cached_property
    def pooled(self) -> Pooled:
        """The larvae that are not left out."""
        larvae = self.larvae[self.larvae["included"]]
        foci = self.foci[self.foci["included"] & self.foci["metastasis"]]
        names = {"y": "image_y", "x": "image_x", "template_y": "y", "template_x": "x"}
        return Pooled(
            foci.rename(columns=names | {"larva": "fish"}).reset_index(drop=True),
            larvae.rename(columns={"larva": "fish"}).reset_index(drop=True),
            template_of(self.settings),
            self.colours,
        )

    def exported_foci(self, included: bool | None = None) -> pd.DataFrame:
        """Give each focus the units of its own image. ``included`` picks by its larva."""
        foci = self.foci if included is None else self.foci[self.foci["included"] == included]
        sizes = foci["pixel_size_nm"].astype(float)
        foci = foci.drop(columns=["included", "pixel_size_nm"])
        parts = [
            named_units(rows, None if pd.isna(size) else size)
            for size, rows in foci.groupby(sizes, dropna=False, sort=False)
        ]
        return pd.concat(parts or [named_units(foci, None)]).sort_index().reset_index(drop=True)

    def exported_growth(self) -> pd.DataFrame:
        """Put the unit of each larva's areas into their headings."""
        table = self.growth.copy()
        keys = [*SAME_LARVA, "time_point"]
        images = self._tumours.drop_duplicates(keys).set_index(keys)["pixel_size"]
        for area, time in (("first_area", "first_time_point"), ("area", "time_point")):
            known = images.reindex(pd.MultiIndex.from_frame(table[[*SAME_LARVA, time]])).notna()
            place, values = table.columns.get_loc(area), table.pop(area)
            for unit, rows in (("px2", ~known.to_numpy()), ("um2", known.to_numpy())):
                if rows.any():
                    table.insert(place, f"{area}_{unit}", values.where(rows))
        return table

    @cached_property
    def _rows(self) -> pd.DataFrame:
        rows = [larva_row(result) for result in self.results]
        columns = [*IDENTITY, "included", "left_out", "foci", "pixel_size_nm", "imaging", *SEEN]
        return (pd.DataFrame(rows) if rows else pd.DataFrame(columns=columns)).astype(
            {"included": bool}
        )

    @cached_property
    def _tumours(self) -> pd.DataFrame:
        """What growth is measured from. A larva's only colour is the same whatever its name."""
        rows = self._rows
        totals = {c: [result.total(c) for result in self.results] for c in ("area", "intensity")}
        return rows[[*IDENTITY, "imaging"]].assign(
            colour=rows["colour"] if self.colours else "",
            pixel_size=rows["pixel_size_nm"].astype(float) / NM_PER_UNIT["um"],
            **{name: np.where(rows["included"], values, np.nan) for name, values in totals.items()},
        )


def named_units(table: pd.DataFrame, pixel_size_nm: float | None) -> pd.DataFrame:
    """Put the unit into each heading, and give an area in µm² as well."""
    named = with_units(table.rename(columns=HEADINGS), pixel_size_nm)
    if "area_nm2" in named:
        place = named.columns.get_loc("area_nm2") + 1
        named.insert(place, "area_um2", named["area_nm2"] / NM_PER_UNIT["um"] ** 2)
    return named
