"""Every spot in an image that might be gold, with what the last step needs to judge it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd
import scipy
import shapely
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.gold.sizes import Size

from .area import imaged_area
from .inputs import Diameters, Polarity, as_picture, as_sizes, check_search, to_grey
from .planes import spots_in, tiles
from .survey import gold_sign

MOST_THREADS = 4  # each holds a tile in memory
SEARCH_SPAN = 1.7  # the ratio of diameters that one search covers
SAME_PLACE = 0.45  # of the larger spot's diameter
TOUCHING, HEMMED_IN = 1.4, 4  # diameters between centres; neighbours that hide the ground
SAMPLES = 200  # along a side
DARKEST_PERCENT, MIN_GRAIN = 0.2, 0.01
HAZE = 0.1  # true black lies about this share of the range beyond the darkest grey


@dataclass(frozen=True, eq=False)
class Spots:
    """The spots of one image, and the sizes that were sought in it."""

    table: pd.DataFrame
    """``y``, ``x``, ``measured_px``; the network's ``log_odds`` of gold; ``depth`` in greys;
    ``contrast``, the share of the light that it takes; and ``signal``, depth over the grain."""
    sizes: tuple[Size, ...]


def find_spots(
    image: ArrayLike,
    diameter_px: Diameters,
    *,
    polarity: Polarity = "auto",
    progress: Progress = no_progress,
) -> Spots:
    """Run the network over an image. This is the slow step, and no other image bears on it."""
    picture, sizes = as_picture(image), as_sizes(diameter_px)
    check_search(picture, sizes)
    progress(0, "Looking for the clearest particles")
    (steps, axes), last = _pose(picture), np.array(picture.shape[:2]) - 1
    picture = picture[:: steps[0], :: steps[1]].swapaxes(0, axes[0])
    diameters, parts = search_diameters(sizes), []
    # OpenCV is held to one thread in the workers of a batch, and so is this.
    threads = ThreadPoolExecutor(min(cv2.getNumThreads(), MOST_THREADS))
    try:
        area = threads.submit(imaged_area, picture)
        sign = threads.submit(gold_sign, picture, diameters, polarity).result()
        searches = [
            (diameter, threads.submit(spots_in, picture, box, diameter, sign))
            for diameter in diameters
            for box in tiles(picture, diameter)
        ]
        for done, (diameter, search) in enumerate(searches, 1):
            progress(done / (len(searches) + 1), f"Finding particles of {diameter:.3g} px")
            parts.append(search.result())
    finally:
        threads.shutdown(cancel_futures=True)
    progress(1, "Measuring the particles")
    table = _describe(one_per_place(np.concatenate(parts)), picture, area.result(), sign)
    yx = table[["y", "x"]].to_numpy()[:, axes]
    table[["y", "x"]] = np.where(steps < 0, last - yx, yx)
    return Spots(table.sort_values(["y", "x"], ignore_index=True), tuple(sizes))


def search_diameters(sizes: list[Size]) -> list[float]:
    """Return the diameters at which to search: one for a single size, and several for a range."""
    diameters = []
    for size in sizes:
        ratio = size.high / size.low
        count = max(int(np.ceil(np.log(ratio) / np.log(SEARCH_SPAN))), 1)
        diameters += [size.low * ratio ** ((index + 0.5) / count) for index in range(count)]
    return diameters


def one_per_place(spots: NDArray) -> NDArray:
    """Drop each spot that shares its place with a surer one."""
    spots = spots[np.argsort(-spots["log_odds"], kind="stable")]
    return np.delete(spots, _pairs(spots, SAME_PLACE)[:, 1])


def _pairs(spots: NDArray, diameters: float) -> NDArray[np.int_]:
    """Return the rows, lower first, of spots within so many diameters of the larger one."""
    reach = diameters * spots["measured_px"]
    pairs = KDTree(spots["yx"]).query_pairs(reach.max(initial=0), output_type="ndarray")
    distances = np.hypot(*(spots["yx"][pairs[:, 0]] - spots["yx"][pairs[:, 1]]).T)
    return pairs[distances < reach[pairs].max(axis=1)]


def _lend_ground(spots: NDArray) -> None:
    """Give the spots inside a raft, which have only gold around them, the ground at its rim."""
    pairs = _pairs(spots, TOUCHING)
    pairs = pairs[(spots["log_odds"][pairs] > 0).all(axis=1)]
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(spots), len(spots)))
    raft = scipy.sparse.csgraph.connected_components(links, directed=False)[1]
    rim = pd.Series(spots["ground"]).groupby(raft).transform("max").to_numpy()
    is_inside = np.bincount(pairs.ravel(), minlength=len(spots)) >= HEMMED_IN
    spots["depth"][is_inside] += (rim - spots["ground"])[is_inside]
    spots["ground"][is_inside] = rim[is_inside]


def _pose(picture: NDArray) -> tuple[NDArray[np.int_], list[int]]:
    """Return the direction of each axis, and their order, that make all turns and mirrors alike."""
    sample = _sample(picture)[0]
    known = np.isfinite(sample)
    if not known.any():
        raise InputError("This image has no finite pixels.")
    weights = np.where(known, sample - sample[known].mean(dtype=float), 0) ** 2
    leans = np.array([one @ np.linspace(-1, 1, len(one)) for one in map(weights.sum, (1, 0))])
    return np.where(leans < 0, -1, 1), [1, 0] if abs(leans[1]) > abs(leans[0]) else [0, 1]


def _sample(picture: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Return evenly spread greys, which are the same ones in a mirror image, and their y and x."""
    halves = (np.linspace(0, (n - 1) // 2, SAMPLES // 2).astype(int) for n in picture.shape[:2])
    y, x = (np.union1d(half, n - 1 - half) for half, n in zip(halves, picture.shape, strict=False))
    return to_grey(picture[y[:, None], x]), y[:, None], x


def _describe(spots: NDArray, picture: NDArray, corners: NDArray | None, sign: int) -> pd.DataFrame:
    """Return the table of the spots that lie on the specimen, with greys put in its own terms."""
    sample, y, x = _sample(picture)
    usable = np.isfinite(sample)
    if corners is not None:
        specimen = shapely.Polygon(corners - 0.5)
        usable &= shapely.contains_xy(specimen, y, x)
        spots = spots[shapely.contains_xy(specimen, spots["yx"])]
    _lend_ground(spots)
    spots = spots[spots["depth"] > 0]
    greys = sign * sample[usable].astype(float)
    # Lettering and scale bars are drawn in the extreme greys.
    between = greys[(greys > greys.min()) & (greys < greys.max())]
    greys = between if between.size else greys
    black, white = np.percentile(greys, [DARKEST_PERCENT, 100 - DARKEST_PERCENT])
    cores = (spots["ground"] - spots["depth"])[spots["log_odds"] > 0]
    black = cores.min(initial=black)
    light = np.maximum(spots["ground"] - black, spots["depth"]) + HAZE * (white - black)
    grain = np.median(np.abs(np.diff(greys, prepend=greys[-1])))
    grain = max(grain, MIN_GRAIN * spots["depth"].max(initial=0))
    table = pd.DataFrame(spots[["measured_px", "log_odds", "depth"]])
    table[["y", "x"]] = spots["yx"]
    return table.assign(contrast=table["depth"] / light, signal=table["depth"] / grain)
