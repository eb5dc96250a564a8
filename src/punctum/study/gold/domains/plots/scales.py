"""Log axes whose labels stay apart, however narrow the panel."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, Locator, LogLocator, MaxNLocator, NullLocator

DIGIT_EM, GAP_EM = 0.64, 0.5


def use_log_scale(axes: Axes, which: str) -> None:
    """Put "x", "y" or both on a log scale with a few plain labels. Call it after plotting."""
    for name in which:
        axis: Axis = getattr(axes, f"{name}axis")
        low, high = axis.get_data_interval()
        if not 0 < low <= high < np.inf:
            continue
        getattr(axes, f"set_{name}scale")("log")
        ticks: Locator = MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=3)
        if high > 60 * low:
            ticks = LogLocator(numticks=4)
        elif high > 6 * low:
            ticks = LogLocator(subs=(1, 3))
        axis.set_major_locator(_Thinned(ticks, axis) if name == "x" else ticks)
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


class _Thinned(Locator):
    """Another locator's ticks on a log x axis, less those whose labels would touch."""

    def __init__(self, ticks: Locator, axis: Axis) -> None:
        ticks.set_axis(axis)
        self._ticks, self._axis = ticks, axis

    def __call__(self) -> Sequence[float]:
        axes, (low, high) = self._axis.axes, self._axis.get_view_interval()
        ticks = np.array([tick for tick in self._ticks() if low <= tick <= high])
        em = float(self._axis.majorTicks[0].label1.get_fontsize()) * axes.figure.dpi / 72
        places = axes.bbox.width / em * np.log(ticks / low) / np.log(high / low)
        widths = np.array([DIGIT_EM * len(f"{tick:g}") + GAP_EM for tick in ticks])
        for step in range(1, len(ticks)):
            kept = widths[::step]
            if (np.diff(places[::step]) >= (kept[1:] + kept[:-1]) / 2).all():
                return list(ticks[::step])
        return list(ticks[:1])

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self._ticks.nonsingular(v0, v1)
