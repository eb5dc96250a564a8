"""Which label each of a micrograph's points has: by its size, or by its class in a file."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from punctum.base.errors import InputError
from punctum.base.units import length_unit, size_in, size_text
from punctum.gold.labels import items_of, key_of_label, parse_names
from punctum.gold.settings import GoldSettings, in_pixels
from punctum.gold.sizes import parse_sizes
from punctum.io.columns import split_unit
from punctum.io.points import CLASS_COLUMN
from punctum.spatial.points import as_yx
from punctum.store.record import natural_order
from punctum.study.gold.micrograph import Micrograph

UNSIZED = "gold"
"""The label of points that have neither a size nor a class."""
SAME_SIZE = 1.2
"""A stored diameter within this factor of a given one is that size, after a new calibration."""
MAX_SIZES = 4
"""More diameters than this are measurements of each particle, and not labels."""
MAX_CLASSES = 8
"""More names than this in a column are those of single points."""
COLOURS = ("#00e5ff", "#ff5ce1", "#7dff5c", "#ff8a3d", "#ffe95c", "#b18cff", "#ff6b6b", "#5c9dff")

Names = NDArray[np.object_]


@dataclass(frozen=True)
class Label:
    """``key`` is its size or class, and ``name`` what the user calls it."""

    key: str
    name: str
    diameter_px: float = np.nan
    colour: str = COLOURS[0]
    analysed: bool = True


def labelled(
    points: pd.DataFrame, specimen: Micrograph, settings: GoldSettings
) -> tuple[pd.DataFrame, tuple[Label, ...]]:
    """Give points their ``label`` and its ``diameter_px``, and return the image's labels too."""
    size, given = specimen.pixel_size_nm, given_sizes(settings, specimen.pixel_size_nm)
    keys = np.full(len(points), None, object)
    for diameters, unit in _diameter_columns(points):
        keys = _filled(keys, _by_diameter(diameters, unit, given, size))
    classes = _classes(points)
    if len(given) == 1 and classes.nunique() == 1 and not size_in(classes.dropna().iloc[0]):
        classes = pd.Series(
            None, points.index, object
        )  # It names the selection, and tells nothing apart.
    spelling = {key_of_label(name): size_in(name) or name for name in classes.dropna().unique()}
    keys = _filled(keys, _each(classes, key_of_label).to_numpy(object))
    if specimen.sized_marks and len(given) > 1:
        marks = np.array(specimen.sized_marks)
        distance, nearest = KDTree(marks[:, :2]).query(as_yx(points))
        seen = np.where(distance <= marks[nearest, 2] / 2, marks[nearest, 2], np.nan)
        keys = _filled(keys, _by_diameter(seen, "px", given, size))
    keys[pd.isna(keys)] = next(iter(given)) if len(given) == 1 else UNSIZED

    present = sorted(set(keys) - set(given), key=natural_order)
    # Sizes that were neither sought nor marked have no count, rather than a count of 0.
    is_unused = specimen.imported_points and len(keys) and not any(map(size_in, set(keys)))
    every = [*([] if is_unused else given), *present] or [UNSIZED]
    only_diameter = next(iter(given.values())) if len(given) == 1 else np.nan
    names, labels = parse_names(settings.labels), {}
    for key, colour in zip(every, np.resize(COLOURS, len(every)), strict=True):
        diameter = given.get(key, _pixels(key, size) if size_in(key) else only_diameter)
        # A correction that was made for another diameter is no particle of the given ones.
        is_stale = (
            given
            and key not in given
            and size_in(key)
            and specimen.detected
            and not specimen.imported_points
        )
        name = names.get(key, spelling.get(key, key))
        labels[key] = Label(key, name, diameter, str(colour), analysed=not is_stale)
    which = pd.Index(list(labels), object).get_indexer(keys)
    table = points.drop(columns=["diameter_nm"] if size else [], errors="ignore").assign(
        diameter_px=np.array([label.diameter_px for label in labels.values()], float)[which],
        label=pd.array([label.name for label in labels.values()], str).take(which),
    )
    return table, _with_roles(list(labels.values()), settings, size)


def given_sizes(settings: GoldSettings, pixel_size_nm: float | None) -> dict[str, float]:
    """Return each given size's diameter in pixels, which is NaN if it cannot be converted."""
    sizes = parse_sizes(settings.diameter) if settings.diameter else []
    keys = [size_text(low.value, high.value, low.unit) for low, high in sizes]
    return {key: _pixels(key, pixel_size_nm) for key in sorted(keys, key=natural_order)}


def given_diameters(specimen: Micrograph, settings: GoldSettings) -> list[float]:
    """Return the given diameters in pixels, or none where they are not given or not convertible."""
    try:
        return settings.diameters_px(specimen.pixel_size_nm)
    except InputError:
        return []


def size_name(diameter_px: float, pixel_size_nm: float | None) -> str:
    """Return "10 nm" or "12 px"."""
    factor, unit = length_unit(pixel_size_nm)
    return f"{diameter_px * factor:.3g} {unit}"


def as_word(name: str) -> str:
    """Return a name as it stands in a heading or a file's name: "AMPAR_6nm"."""
    return re.sub(r"[^\w+-]+", "_", re.sub(r"(?<=\d) (?=nm|px)", "", name)).strip("_")


def _pixels(key: str, pixel_size_nm: float | None) -> float:
    with suppress(InputError):
        return GoldSettings(diameter=key).diameters_px(pixel_size_nm)[0]
    return np.nan


def _each(column: pd.Series, change: Callable[[Any], str]) -> pd.Series:
    """Change a column's few different values, each only once."""
    return column.map({value: change(value) for value in column.dropna().unique()}).astype(object)


def _filled(keys: Names, others: Names) -> Names:
    return np.where(pd.isna(keys), others, keys)


def _diameter_columns(points: pd.DataFrame) -> list[tuple[NDArray[np.float64], str]]:
    """Return the columns of diameters with their units. Ours comes first, since edits set it."""
    headings = {split_unit(heading): heading for heading in reversed(points.columns)}
    columns = []
    for word, unit in (("diameter", "px"), ("diameter", "nm"), ("size", "nm")):
        if (word, unit) in headings:
            values = pd.to_numeric(points[headings[word, unit]], errors="coerce")
            columns.append((values.where(values > 0).to_numpy(float), unit))
    return columns


def _by_diameter(
    diameters: NDArray[np.float64], unit: str, given: dict[str, float], pixel_size_nm: float | None
) -> Names:
    """Return each diameter's key: the given size that it fits, or else its own."""
    values, which = np.unique(diameters, return_inverse=True)
    are_measurements = np.isfinite(values).sum() > max(MAX_SIZES, len(given))
    scale = 1.0 if unit == "px" else pixel_size_nm or 1.0
    sizes = {key: _pixels(key, pixel_size_nm if unit == "px" else scale) for key in given}

    def key(value: float) -> str | None:
        misfits = {k: abs(np.log(value / scale / size)) for k, size in sizes.items() if size > 0}
        if misfits and (are_measurements or min(misfits.values()) < np.log(SAME_SIZE)):
            return min(misfits, key=misfits.__getitem__)
        if are_measurements:
            return None
        return size_name(value, pixel_size_nm) if unit == "px" else f"{value:.3g} nm"

    keys = [key(value) if np.isfinite(value) else None for value in values]
    return np.array(keys, object)[which]


def _classes(points: pd.DataFrame) -> pd.Series:
    """Return what a file calls each point. ImageJ's own ``Label`` only names the image."""
    classes = pd.Series(None, points.index, object)
    for column in (CLASS_COLUMN, "label"):
        if column in points and points[column].nunique() <= MAX_CLASSES:
            names = _each(points[column], lambda name: str(name).strip().removesuffix(".0"))
            classes = classes.where(classes.notna(), names.where(names != ""))
    return classes


def _with_roles(
    labels: list[Label], settings: GoldSettings, pixel_size_nm: float | None
) -> tuple[Label, ...]:
    """Leave out of the analysis the markers, and all but any one size that was chosen."""
    markers = {key_of_label(item) for item in items_of(settings.markers)}
    chosen = labels
    if (only := in_pixels(settings.only, pixel_size_nm)) is not None:
        chosen = [label for label in labels if np.isclose(label.diameter_px, only, rtol=0.01)]
        if not chosen:
            raise InputError(f"The size to analyse, {settings.only}, is not one of the diameters.")

    def is_marker(label: Label) -> bool:
        words = label.name.casefold().replace(label.key.replace(" ", ""), "").replace(label.key, "")
        return bool(markers & {label.key, key_of_label(label.name), words.strip()})

    analysed = [label.key for label in chosen if label.analysed and not is_marker(label)]
    if not analysed:
        raise InputError("Every label is a marker, so nothing is left to analyse.")
    return tuple(replace(label, analysed=label.key in analysed) for label in labels)
