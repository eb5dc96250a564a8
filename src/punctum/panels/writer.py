"""File > Save for Points and Shapes layers, with the units and measurements kept."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from punctum.io.export import write_table
from punctum.panels.kit.layers import TABLE


def write_layer(
    path: str, data: np.ndarray | list[np.ndarray], attributes: dict[str, Any]
) -> list[str]:
    """Write a layer as a CSV or xlsx table. A layer of ours gives the panel's own columns."""
    table = attributes["metadata"].get(TABLE)
    if table is None:
        features = attributes["features"].reset_index(drop=True)
        places = _places(data, attributes)
        features = features.drop(columns=places.columns, errors="ignore")
        table = pd.concat([places, features.reindex(places.index)], axis="columns")
    target = Path(path) if Path(path).suffix else Path(path).with_suffix(".csv")
    write_table(table, target)
    return [str(target)]


def _places(data: np.ndarray | list[np.ndarray], attributes: dict[str, Any]) -> pd.DataFrame:
    """Return a row per point, or per vertex of each shape, in pixels and in the layer's unit."""
    is_shapes = isinstance(data, list)
    rows = np.repeat(np.arange(len(data)), [len(shape) for shape in data] if is_shapes else 1)
    vertices = np.vstack(list(data)) if len(data) else np.empty((0, 2))
    places = pd.DataFrame({"shape": rows} if is_shapes else {}, index=rows)
    for plane in range(vertices.shape[1] - 2):
        places[f"plane_{plane}"] = vertices[:, plane]
    for axis, name in ((-2, "y"), (-1, "x")):
        places[f"{name}_px"] = vertices[:, axis]
        step = attributes["scale"][axis] * attributes["units"][axis]
        if step.is_compatible_with("nm") and f"{name}_nm" not in attributes["features"]:
            places[f"{name}_nm"] = vertices[:, axis] * step.m_as("nm")
    return places
