"""The two forms in which points are taken."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError

Points = Any
"""An ``(n, 2)`` array of ``(y, x)``, or a DataFrame with ``y`` and ``x``."""


def as_yx(points: Points) -> NDArray[np.float64]:
    """Return points as an ``(n, 2)`` array of finite ``(y, x)``."""
    if isinstance(points, pd.DataFrame):
        if not {"y", "x"} <= set(points.columns):
            raise InputError(f"Points need the columns y and x, but have {list(points.columns)}.")
        points = np.column_stack([points["y"], points["x"]])
    try:
        yx = np.asarray(points, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Coordinates must be numbers: {error}.") from error
    if yx.size == 0:
        return np.empty((0, 2))
    if yx.ndim != 2 or yx.shape[1] != 2:
        raise InputError(f"Points must have the shape (n, 2), as (y, x), not {yx.shape}.")
    if not np.isfinite(yx).all():
        raise InputError("Some points have a missing or infinite coordinate.")
    return yx
