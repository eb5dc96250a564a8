"""One simulated tile, with the answers that the network should give."""

import numpy as np
from camera import annotate, expose, save
from drawing import DIAMETER, FINENESS, SIDE, TILE, between
from numpy.random import Generator
from numpy.typing import NDArray
from particles import gold
from specimens import cytoplasm, mottle, specimen

from punctum.gold.detection.network import local_contrasts

SOUGHT = (0.6, 1.75)  # sizes to find, in working diameters
TOLERATED = (0.5, 2.0)  # and those that may be found or not
UNKNOWN = -9.0  # marks an answer that is not asked for


def simulate(rng: Generator) -> tuple[NDArray[np.float32], NDArray]:
    """Return an image, and rows of y, x and size (in working diameters) for its dark gold."""
    peak = between(rng, 0.15, 4)
    contrast = 1 - float(np.exp(-0.85 * peak))
    has_gold = rng.random() < 0.7
    is_bare = rng.random() < 0.15
    strength = between(rng, 0.02, 0.4) if is_bare else between(rng, 0.3, 1.25)
    density = strength * contrast * specimen(rng, 0.3 if is_bare else rng.uniform(0.4, 1.3))
    rows = np.empty((0, 3))
    if has_gold:
        metal, rows = gold(rng, peak)
        density += metal
    elif rng.random() < 0.2:  # the likeliest impostor, with nothing darker beside it
        density = between(rng, 0.3, 2) * contrast * (cytoplasm(rng) + mottle(rng) / 3)
    image = np.rint(255 * expose(rng, density, contrast)).astype(np.uint8)
    if rng.random() < (0.06 if has_gold else 0.25):  # as a search of the wrong polarity sees it
        image, rows = ~image, rows[:0]
    if rng.random() < 0.15:
        hidden = annotate(rng, image)
        rows = rows[~hidden[*np.clip(rows[:, :2], 0, SIDE - 1).astype(int).T]]
    places = (rows[:, :2] + 0.5) / FINENESS - 0.5
    return save(rng, image), np.column_stack([places, rows[:, 2] / DIAMETER])


def example(seed: tuple[int, int]) -> NDArray[np.float16]:
    """Return the network's two inputs, and the three maps that it should answer with."""
    rng = np.random.default_rng(seed)
    image, rows = simulate(rng)
    # An image's border may lie anywhere in a tile, with zeros beyond it.
    start, stop = rng.integers(0, 12, (2, 2)) * (rng.random((2, 2)) < 0.3)
    stop = TILE - stop
    frame = np.s_[start[0] : stop[0], start[1] : stop[1]]
    tile = np.zeros((5, TILE, TILE), np.float32)
    tile[:2, *frame] = local_contrasts(image[frame])
    nearness, is_gold, log_size = tile[2:]
    log_size[:] = UNKNOWN
    rows = rows[(rows[:, 2] > TOLERATED[0]) & (rows[:, 2] < TOLERATED[1])]
    for y, x, size in rows:
        window = np.s_[max(int(y) - 5, 0) : int(y) + 7, max(int(x) - 5, 0) : int(x) + 7]
        down, across = np.arange(TILE)[window[0]] - y, np.arange(TILE)[window[1]] - x
        distance = np.hypot(down[:, None], across) / max(size, 0.85)
        is_inside = (start - 0.5 <= (y, x)).all() and (stop - 0.5 >= (y, x)).all()
        log_size[window][distance < 1.6] = np.log(size)
        is_gold[window][(distance < 2.1) & (is_gold[window] == 0)] = UNKNOWN
        nearness[window] = np.maximum(nearness[window], np.exp(-(distance**2) / 2))
        if is_inside and SOUGHT[0] < size < SOUGHT[1]:
            is_gold[window][distance < 1.3] = 1
    return tile.astype(np.float16)
