"""Foci, their densities, differences and hotspots, drawn on the template."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TypedDict

import cv2
import numpy as np
import pandas as pd
import scipy
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from numpy.typing import NDArray

from punctum.base.text import count_of
from punctum.base.units import NM_PER_UNIT
from punctum.fish.comparison import difference
from punctum.fish.comparison.analysis import CohortAnalysis, PairAnalysis
from punctum.fish.comparison.density import GRID_STEP, SMOOTHING, group_density
from punctum.fish.comparison.pair import Pair
from punctum.fish.growth import in_order
from punctum.fish.template import Template
from punctum.stats.groups import LEVEL
from punctum.study.fish.tables import DENSITY_AREA, Group
from punctum.study.legends import wrapped
from punctum.study.output import COLUMN_MM, PAGE_MM, Plot
from punctum.study.style import colour, ink

Map = NDArray[np.float64]
Cells = Sequence[tuple[int, int]]
"""The row and column of each map in a figure."""

# In body lengths.
MARGIN = 0.02
SCALE_BAR = 0.2
LABEL_ROW, LABEL_WIDTH = 0.09, 0.09
MAPS_IN_A_COLUMN = 3
MANY_DOTS = 1000
TITLE_LETTERS_PER_INCH = 14
DENSITY_LABEL = f"Metastases per larva per {DENSITY_AREA:,} px² of template"
RELATIVE_LABEL = "Density of foci (1 is an even spread)"
# Nearly black, so that it stays dark on its pale map in a dark theme.
AREA_COLOUR = "#111111"


class _Size(TypedDict):
    width_mm: float
    height_mm: float


def pooled_plot(groups: Sequence[Group]) -> Plot:
    """Show each group's metastases over their density, all on one scale."""
    template, cells = groups[0].template, grid_of(groups)
    larvae = pd.concat(group.larvae for group in groups)
    in_life = ""
    if "body_length_nm" in larvae and larvae["body_length_nm"].notna().all():
        length = larvae["body_length_nm"].median() / NM_PER_UNIT["um"]
        in_life = f" The larvae's median length was {length:,.0f} µm."

    def data() -> pd.DataFrame:
        maps = {group.name: group.density for group in groups}
        foci = pd.concat(group.foci.assign(group=group.name) for group in groups)
        unit = f"metastases_per_larva_per_{DENSITY_AREA}_template_px2"
        return _joined(_places(foci, "metastasis"), _grids(maps, template, unit))

    return Plot(
        "Where the metastases lie",
        "Dots are the metastases of all larvae, mapped onto one template. Colours show their "
        f"density, smoothed by a Gaussian (standard deviation {SMOOTHING:.0%} of body length) and "
        "divided by the number of larvae in which each place was seen, on one scale for all maps. "
        f"What was seen in no larva is blank.{_scale_text(template)}{in_life}",
        partial(_draw_pooled, groups=groups),
        data,
        **_size(cells, template),
    )


def simulated_plot(foci: pd.DataFrame, template: Template) -> Plot:
    """Show each group's foci on a template of its own."""
    sizes = foci.groupby("group", sort=False)["fish"].agg(["size", "nunique"])
    each = "; ".join(
        f"{name}, {count_of(n, 'focus', 'foci')} in {count_of(larvae, 'larva', 'larvae')}"
        for name, (n, larvae) in sizes.iterrows()
    )
    return Plot(
        "Simulated foci",
        f"Each dot is a simulated focus on the template: {each or 'none'}.{_scale_text(template)}",
        partial(_draw_foci, foci=foci, template=template),
        partial(_places, foci, "focus"),
        **_size(_stacked(max(len(sizes), 1)), template, has_colour_bar=False),
    )


def densities_plot(analysis: CohortAnalysis) -> Plot:
    """Show the density of each group that has foci, all on one scale."""
    cohort, template = analysis.cohort, analysis.cohort.template
    foci = cohort.foci[cohort.foci["compared"]]
    by_larva = cohort.by_larva and analysis.settings.weighting == "larva"
    groups = {name: own for name in cohort.groups if len(own := foci[foci["group"] == name])}
    in_view = template.mask & cohort.stretch.columns(template)

    def maps() -> dict[str, Map]:
        points = {name: own if by_larva else own[["y", "x"]] for name, own in groups.items()}
        return {
            name: np.where(in_view, group_density(own, template) * template.mask.sum(), np.nan)
            for name, own in points.items()
        }

    sizes = "; ".join(
        f"{name}, {count_of(len(own), 'focus', 'foci')}"
        + (f" in {count_of(own['larva'].nunique(), 'larva', 'larvae')}" if cohort.by_larva else "")
        for name, own in groups.items()
    )
    return Plot(
        "Where each group's foci lie",
        f"The density of foci on the template ({sizes}), with equal weight for each "
        f"{'larva' if by_larva else 'focus'}, smoothed by a Gaussian (standard deviation "
        f"{SMOOTHING:.0%} of body length). All maps have one scale and the same total, so they "
        f"show where foci lie and not how many there are.{_scale_text(template)}",
        lambda figure: _draw_densities(figure, maps(), template),
        lambda: _grids(maps(), template, "density_over_even_spread"),
        **_size(_stacked(len(groups)), template),
    )


def difference_plot(result: PairAnalysis) -> Plot:
    """Show where one group is denser than the other."""
    pair, (across, along) = result.pair, difference.SMOOTHING
    a, b = pair.names
    found = "Outlines enclose the areas that differ" if result.map.outlines else "No area differs"

    def data() -> pd.DataFrame:
        grid = _grids(
            {f"{b} less {a}": result.map.image}, pair.template, "density_over_even_spread"
        )
        outlines = (
            _places(pd.DataFrame(yx, columns=["y", "x"]), f"outline {number}")
            for number, yx in enumerate(result.map.outlines, 1)
        )
        return _joined(grid, *outlines)

    return Plot(
        f"Where {a} and {b} differ",
        f"The density of foci in {b} less that in {a} ({sizes_text(pair)}): red is denser in {b}, "
        f"and blue in {a}. Each is smoothed by a Gaussian (standard deviation {along:.0%} of body "
        f"length along the body and {across:.0%} across), and is 1 for an even spread. {found} "
        f"(p ≤ {LEVEL} by permutation, allowing for the whole map).{_scale_text(pair.template)}",
        partial(_draw_difference, result=result),
        data,
        **_size(_stacked(1), pair.template),
    )


def hotspots_plot(result: PairAnalysis, colours: Mapping[str, str]) -> Plot:
    """Show both groups' foci with their hotspots."""
    pair, spots = result.pair, result.hotspots.table.dropna(subset=["y", "x"])
    foci = pd.DataFrame(pair.yx, columns=["y", "x"])
    foci["group"] = np.where(pair.in_a[pair.larva], *pair.names)

    def data() -> pd.DataFrame:
        about = spots[["hotspot", "share"]].assign(ring_radius_template_px=2 * spots["spread"])
        return _joined(_places(spots, "hotspot").join(about), _places(foci, "focus"))

    return Plot(
        "Hotspots of {} and {}".format(*pair.names),
        f"Dots are foci ({sizes_text(pair)}). A cross marks the centre of a group's foci in each "
        "hotspot, and the ring lies at twice their standard deviation. Labels give the hotspot's "
        f"number and its share of the group's foci.{_scale_text(pair.template)}",
        partial(_draw_hotspots, foci=foci, spots=spots, template=pair.template, colours=colours),
        data,
        folded=True,
        **_size(_stacked(2), pair.template, has_colour_bar=False, foot=LABEL_ROW),
    )


def sizes_text(pair: Pair) -> str:
    """Say how many larvae, or else foci, of each group were tested."""
    (a, b), units = pair.names, "larvae with foci" if pair.by_larva else "foci"
    return f"n = {pair.in_a.sum():,} {units} in {a} and {(~pair.in_a).sum():,} in {b}"


def grid_of(groups: Sequence[Group]) -> list[tuple[int, int]]:
    """Return the row and column of each map: a row for each group, and a column for each time."""
    rows = list(dict.fromkeys((group.group, group.colour) for group in groups))
    times = in_order(group.time_point for group in groups)
    if len(times) > 1 and len(rows) > 1:
        return [(rows.index((g.group, g.colour)), times.index(g.time_point)) for g in groups]
    return _stacked(len(groups))


def body_under(group: Group) -> NDArray[np.uint8]:
    """Draw the template for a heatmap, as RGBA: grey, and hollow where no larva was seen."""
    picture, mask = group.template.picture(), group.template.mask.astype(np.uint8)
    picture[..., :3] = picture[..., :3].mean(axis=-1, keepdims=True)
    rim = 2 * max(round(group.template.length / 500), 1) + 1
    inside = cv2.erode(mask, np.ones((rim, rim), np.uint8)) > 0
    picture[inside & np.isnan(group.density), 3] = 0
    return picture


def densest(groups: Sequence[Group]) -> float:
    """Return the top of the colour scale that all maps share."""
    return max(float(np.nanmax(group.density, initial=0)) for group in groups) or 1


def colour_limit(image: Map) -> float:
    """Return the end of a colour scale that is centred on no difference."""
    return max(float(np.nanmax(np.abs(image))), 1e-3)


def _stacked(count: int) -> list[tuple[int, int]]:
    columns = math.ceil(math.sqrt(count / MAPS_IN_A_COLUMN))
    return [divmod(place, columns) for place in range(count)]


def _size(cells: Cells, template: Template, has_colour_bar: bool = True, foot: float = 0) -> _Size:
    rows, columns = np.max(cells, axis=0) + 1
    width = COLUMN_MM if columns == 1 else PAGE_MM
    depth, length = np.ptp(template.outline, axis=0) + 2 * MARGIN * template.length
    depth += foot * template.length
    height = rows * (width / columns * depth / length + 7) + (19 if has_colour_bar else 7)
    return {"width_mm": width, "height_mm": float(height)}


def _bar_length(template: Template) -> float:
    return float(f"{SCALE_BAR * template.length:.1g}")


def _scale_text(template: Template) -> str:
    bar = _bar_length(template)
    return f" Scale bar: {bar:g} template pixels, or {bar / template.length:.0%} of body length."


def _places(points: pd.DataFrame, mark: str) -> pd.DataFrame:
    table = points.filter(["group", "x", "y"]).assign(mark=mark)
    return table.rename(columns={"x": "x_template_px", "y": "y_template_px"})


def _grids(maps: Mapping[str, Map], template: Template, unit: str) -> pd.DataFrame:
    """Tabulate maps on the body, in steps far finer than their smoothing."""
    step, parts = max(int(GRID_STEP * template.length), 1), []
    for name, image in maps.items():
        y, x = np.nonzero((np.isfinite(image) & template.mask)[::step, ::step])
        cells = pd.DataFrame({"group": name, "x": x * step, "y": y * step})
        parts.append(_places(cells, "map").assign(**{unit: image[y * step, x * step]}))
    return _joined(*parts)


def _joined(*parts: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat(parts, ignore_index=True)
    return table[["mark", *table.columns.drop("mark")]]


def _bodies(
    figure: Figure, template: Template, titles: Sequence[str], cells: Cells, foot: float = 0
) -> list[Axes]:
    """Outline the template under each title, belly down, with a scale bar below the last."""
    rows, columns = np.max(cells, axis=0) + 1
    grid, panels = figure.add_gridspec(rows, columns), []
    y, x = np.vstack([template.outline, template.outline[:1]]).T
    margin = MARGIN * template.length
    right, bottom = x.max() + margin, y.max() + margin + foot * template.length
    for title, cell in zip(titles, cells, strict=True):
        axes = figure.add_subplot(grid[cell])
        axes.plot(x, y, color=ink(), linewidth=0.7)
        axes.set(xlim=(x.min() - margin, right), ylim=(bottom, y.min() - margin), aspect="equal")
        letters = int(TITLE_LETTERS_PER_INCH * figure.get_figwidth() / columns)
        axes.set_title(wrapped(title, letters), fontsize="small", loc="left", y=1, pad=2)
        axes.set_axis_off()
        panels.append(axes)
    bar = _bar_length(template)
    ends = [x.max() - bar, x.max()]
    axes.plot(ends, [bottom] * 2, color=ink(), lw=2, solid_capstyle="butt", clip_on=False)
    axes.annotate(
        f"{bar:g} template px", (x.max(), bottom), (0, -3), textcoords="offset points",
        ha="right", va="top", fontsize="small", annotation_clip=False,
    )  # fmt: skip
    return panels


def _colour_bar(figure: Figure, image: ScalarMappable, label: str) -> None:
    bar = figure.colorbar(image, ax=figure.axes, location="bottom", shrink=0.6, aspect=30)
    bar.set_label(label, fontsize="small")
    bar.ax.tick_params(labelsize="small")


def _draw_dots(axes: Axes, foci: pd.DataFrame, shade: str, alpha: float = 0.7) -> None:
    many = len(foci) > MANY_DOTS
    axes.plot(foci["x"], foci["y"], "o", color=shade, ms=2.2, mew=0, alpha=alpha, rasterized=many)


def _draw_pooled(figure: Figure, groups: Sequence[Group]) -> None:
    template, top = groups[0].template, densest(groups)
    panels = _bodies(figure, template, [group.title for group in groups], grid_of(groups))
    for axes, group in zip(panels, groups, strict=True):
        _draw_dots(axes, group.foci, colour(5), alpha=1)
        image = axes.imshow(
            np.where(template.mask, group.density, np.nan), "magma", vmin=0, vmax=top
        )
    _colour_bar(figure, image, DENSITY_LABEL)


def _draw_foci(figure: Figure, foci: pd.DataFrame, template: Template) -> None:
    names = list(foci["group"].unique()) or [""]
    for number, axes in enumerate(_bodies(figure, template, names, _stacked(len(names)))):
        _draw_dots(axes, foci[foci["group"] == names[number]], colour(number))


def _draw_densities(figure: Figure, maps: Mapping[str, Map], template: Template) -> None:
    top = max(float(np.nanmax(density)) for density in maps.values())
    panels = _bodies(figure, template, list(maps), _stacked(len(maps)))
    for axes, density in zip(panels, maps.values(), strict=True):
        image = axes.imshow(density, "magma", vmin=0, vmax=top)
    _colour_bar(figure, image, RELATIVE_LABEL)


def _draw_difference(figure: Figure, result: PairAnalysis) -> None:
    (a, b), limit = result.pair.names, colour_limit(result.map.image)
    (axes,) = _bodies(figure, result.pair.template, [f"{b} less {a}"], _stacked(1))
    for y, x in (outline.T for outline in result.map.outlines):
        axes.plot(x, y, color=AREA_COLOUR, linewidth=1.4)
    image = axes.imshow(result.map.image, "RdBu_r", vmin=-limit, vmax=limit)
    _colour_bar(figure, image, "Difference in density (1 is an even spread)")


def _draw_hotspots(
    figure: Figure,
    foci: pd.DataFrame,
    spots: pd.DataFrame,
    template: Template,
    colours: Mapping[str, str],
) -> None:
    panels = _bodies(figure, template, list(colours), _stacked(2), LABEL_ROW)
    row = template.outline[:, 0].max() + MARGIN * template.length
    for axes, (name, shade) in zip(panels, colours.items(), strict=True):
        _draw_dots(axes, foci[foci["group"] == name], shade, alpha=0.6)
        own = spots[spots["group"] == name].sort_values("x")
        for spot, x in zip(own.itertuples(), _apart(own["x"].to_numpy(), template), strict=True):
            radius = 2 * spot.spread
            axes.add_patch(Circle((spot.x, spot.y), radius, fill=False, ec=ink(), zorder=3, lw=0.7))
            axes.plot(spot.x, spot.y, "x", color=ink())
            axes.plot([spot.x, x], [min(spot.y + radius, row), row], color=ink(), lw=0.4)
            label = f"{spot.hotspot}\n{spot.share:.0%}"
            axes.text(x, row + 2, label, ha="center", va="top", fontsize="small")


def _apart(x: Map, template: Template) -> Map:
    """Move rising places along the body as little as leaves room for a label at each."""
    steps = np.arange(len(x)) * min(LABEL_WIDTH, 1 / max(len(x), 1)) * template.length
    first, last = template.outline[:, 1].min(), template.outline[:, 1].max()
    packed = scipy.optimize.isotonic_regression(x - steps).x
    return np.asarray(packed.clip(first, last - steps.max(initial=0)) + steps)
