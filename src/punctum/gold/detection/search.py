"""Search an image for round, dark spots of given sizes."""

from collections.abc import Sequence

import cv2
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress


def _grey(image: ArrayLike) -> NDArray:
    plane = np.asarray(image, dtype=np.float32)
    if plane.ndim == 3 and plane.shape[2] in (3, 4):
        plane = plane[..., :3].mean(axis=2)
    if plane.ndim != 2:
        raise InputError("Detection needs one plane, but this image is a stack.")
    return plane


def _spots(plane: NDArray, diameter: float) -> pd.DataFrame:
    density = np.log(plane - plane.min() + 0.2 * np.ptp(plane) + 1e-6)
    sigma = 0.25 * diameter
    response = cv2.Laplacian(cv2.GaussianBlur(density, (0, 0), sigma), -1) * sigma**2
    y, x = np.nonzero((response == cv2.dilate(response, np.ones((5, 5)))) & (response > 0.08))
    columns = {"y": y * 1.0, "x": x * 1.0, "score": response[y, x] / 0.5}
    return pd.DataFrame(columns).assign(measured_px=diameter, diameter_px=diameter)


def find_candidates(
    image: ArrayLike,
    diameter_px: float | Sequence[float],
    *,
    polarity: str = "auto",
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Return particles (score of 1 or more) and near misses."""
    progress(0, "Finding particles")
    plane = _grey(image) * (-1 if polarity == "bright" else 1)
    sizes = np.atleast_1d(diameter_px).astype(float)
    return pd.concat([_spots(plane, size) for size in sizes], ignore_index=True)


def detect(image: ArrayLike, diameter_px: float | Sequence[float]) -> pd.DataFrame:
    """Return the accepted particles."""
    return find_candidates(image, diameter_px).query("score >= 1").reset_index(drop=True)


def measure_particle(image: ArrayLike, yx: ArrayLike) -> float:
    """Return the diameter in pixels of the particle at ``yx``."""
    sizes = np.geomspace(4, 60, 20)
    hits = [hit for size in sizes if (hit := _nearest(image, yx, [size])) is not None]
    if not hits:
        raise InputError("There is no particle here. Click the middle of one.")
    return float(max(hits, key=lambda hit: hit.score).measured_px)


def _nearest(image: ArrayLike, yx: ArrayLike, sizes: Sequence[float]) -> pd.Series | None:
    reach = int(4 * max(sizes))
    top, left = np.maximum(np.asarray(yx).astype(int) - reach, 0)
    found = find_candidates(np.asarray(image)[top:, left:][: 2 * reach, : 2 * reach], sizes)
    found[["y", "x"]] += [top, left]
    distance, row = KDTree(found[["y", "x"]]).query(yx)
    return found.iloc[row] if distance < 0.7 * max(sizes) else None


def snap_to_particle(
    image: ArrayLike, yx: ArrayLike, diameters_px: float | Sequence[float]
) -> tuple[float, float, float, float] | None:
    """Return ``(y, x, measured_px, diameter_px)`` of the particle under ``yx``, if any."""
    hit = _nearest(image, yx, np.atleast_1d(diameters_px).tolist())
    return None if hit is None else (hit.y, hit.x, hit.measured_px, hit.diameter_px)
