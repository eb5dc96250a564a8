"""The smoothed density of ln x, and its distinct peaks."""

import itertools
import math

import numpy as np

from punctum.receptors.sample import Floats

N_CELLS = 1024
BANDWIDTH = 0.15
REACH_IN_BANDWIDTHS = 4
MIN_PROMINENCE_IN_SD = 2.5
MAX_BASE_SHARE = 0.8
# Strays may make up this share of a tube, so a peak must hold clearly more.
STRAY_SHARE = 0.01
MIN_EXCESS_IN_SD = 3


def count_logs(logs: Floats, bandwidth: float) -> tuple[Floats, Floats, Floats]:
    """Count sorted logarithms on a fine grid. Return its centres, the counts and the kernel."""
    pad = REACH_IN_BANDWIDTHS * bandwidth
    edges, step = np.linspace(logs[0] - pad, logs[-1] + pad, N_CELLS + 1, retstep=True)
    radius = int(pad / step + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) * step / bandwidth) ** 2)
    # With this scale, a smoothed count's variance is about its height.
    kernel *= 2 * math.sqrt(math.pi) * bandwidth / step / kernel.sum()
    return edges[:-1] + step / 2, np.diff(logs.searchsorted(edges)).astype(float), kernel


def smooth(counts: Floats, kernel: Floats) -> Floats:
    """Smooth the counts that `count_logs` gave, or several rows of them."""
    if counts.ndim == 1:
        return np.convolve(counts, kernel)[len(kernel) // 2 :][: len(counts)]
    size = 2 * N_CELLS
    full = np.fft.irfft(np.fft.rfft(counts, size) * np.fft.rfft(kernel, size), size)
    return full[:, len(kernel) // 2 :][:, :N_CELLS]


def find_valleys(logs: Floats, bandwidth: float = BANDWIDTH, n_cells: int = 0) -> Floats:
    """Return the places between distinct peaks of sorted logarithms: one fewer than the peaks.

    ``n_cells`` counts the whole population, if some of it has no logarithm.
    """
    centres, counts, kernel = count_logs(logs, bandwidth)
    height = smooth(counts, kernel)
    maxima = np.flatnonzero((height[1:-1] > height[:-2]) & (height[1:-1] >= height[2:])) + 1
    peaks = [at for at in maxima.tolist() if at == height.argmax() or _is_prominent(height, at)]
    while True:
        valleys = centres[[a + height[a:b].argmin() for a, b in itertools.pairwise(peaks)]]
        groups = np.split(logs, logs.searchsorted(valleys))
        weak = [i for i, group in enumerate(groups) if _is_weak(group, n_cells or len(logs))]
        if len(peaks) <= 1 or not weak:
            return valleys
        del peaks[min(weak, key=lambda i: len(groups[i]))]


def _is_prominent(height: Floats, at: int) -> bool:
    top, base = height[at], 0.0
    for side in (height[at::-1], height[at:]):
        first_higher = int((side > top).argmax())
        base = max(base, side[: first_higher or None].min())
    significant = top - base > MIN_PROMINENCE_IN_SD * math.sqrt(top + base)
    return bool(significant and base < MAX_BASE_SHARE * top)


def _is_weak(group: Floats, n: int) -> bool:
    """Whether a peak's cells are too few, or are a pile of ties such as saturated events."""
    strays = STRAY_SHARE * n
    too_few = len(group) < strays + MIN_EXCESS_IN_SD * math.sqrt(strays)
    return too_few or group[(len(group) - 1) // 2] in (group[0], group[-1])
