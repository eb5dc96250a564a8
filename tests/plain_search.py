"""The low bin search, written plainly on scipy.stats and numpy.histogram, as the reference."""

from types import SimpleNamespace

import numpy as np
from scipy import ndimage, signal, stats

FAMILIES = {"lognormal": stats.lognorm, "gamma": stats.gamma, "weibull": stats.weibull_min}


def squared_error(x, fitted, n_bins, skip_crowded=False):
    counts, edges = np.histogram(x, n_bins)
    if skip_crowded and counts.max() > 0.9 * len(x):
        return np.inf
    density = counts / (len(x) * (edges[1] - edges[0]))
    return np.sum((density - fitted.pdf((edges[:-1] + edges[1:]) / 2)) ** 2)


def low_bin_edge(x, n_bins, threshold):
    counts, edges = np.histogram(x, n_bins)
    padded = np.append(counts, 0)
    for i in range(counts.argmax() + 1, n_bins):
        if (padded[i - 1 : i + 2] < threshold * counts.max()).all():
            return edges[i]
    return np.inf


def peak_groups(logs, n_cells, h=0.15):
    counts, edges = np.histogram(logs, 1024, (logs.min() - 4 * h, logs.max() + 4 * h))
    step = edges[1] - edges[0]
    height = ndimage.gaussian_filter1d(counts.astype(float), h / step, mode="constant")
    height *= 2 * np.sqrt(np.pi) * h / step
    found, details = signal.find_peaks(height, prominence=0)
    top = height[found]
    base = top - details["prominences"]
    clear = (top - base > 2.5 * np.sqrt(top + base)) & (base < 0.8 * top)
    peaks = list(found[clear | (top == top.max())])
    while True:
        lows = [a + height[a:b].argmin() for a, b in zip(peaks, peaks[1:], strict=False)]  # noqa: RUF007
        labels = np.digitize(logs, edges[lows] + step / 2)
        groups = [logs[labels == i] for i in range(len(peaks))]
        weak = [
            (len(group), i)
            for i, group in enumerate(groups)
            if len(group) < 0.01 * n_cells + 3 * np.sqrt(0.01 * n_cells)
            or np.percentile(group, 50, method="lower") in (group.min(), group.max())
        ]
        if len(peaks) == 1 or not weak:
            return groups
        del peaks[min(weak)[1]]


def plain_search(values, threshold=0.01, guards=True):
    x = values[np.isfinite(values) & (values > 0)]
    fence = 10 * np.percentile(x, 99.9, method="lower") if guards else np.inf
    limit = fence if x.max() > fence else np.inf
    x = x[x <= fence]
    with np.errstate(all="ignore"):
        fits = {name: family(*family.fit(x, floc=0)) for name, family in FAMILIES.items()}
        root = int(np.ceil(np.sqrt(len(x))))
        family = min(fits, key=lambda name: squared_error(x, fits[name], root))
        errors = [squared_error(x, fits[family], k, guards) for k in range(5, 501)]
    n_bins = 5 + int(np.argmin(errors)) if np.isfinite(errors).any() else 500
    cutoff = low_bin_edge(x, n_bins, threshold)
    groups = peak_groups(np.log(x), np.sum(np.isfinite(values) & (values <= fence)))
    if guards and len(groups) > 1:
        spread = 1.4826 * stats.median_abs_deviation(groups[-1])
        cutoff = max(cutoff, np.exp(np.median(groups[-1]) + 3 * spread))
    cutoff = min(cutoff, limit)
    return SimpleNamespace(cutoff=cutoff, family=family, n_bins=n_bins, n_peaks=len(groups))
