"""Predicted signalling against the concentration of VEGF."""

import pandas as pd
from matplotlib.figure import Figure

from punctum.study.gold.domains.plots.fit import use_log_scale
from punctum.study.style import ink, plain


def draw_signalling(figure: Figure, curves: pd.DataFrame) -> None:
    """Draw each set of images with its 95% band, or dashed where it is only a lower bound."""
    axes = figure.add_subplot()
    each = list(curves.groupby("images", sort=False))
    for index, (name, curve) in enumerate(each):
        vegf, colour = curve["vegf_nm"], f"C{index % 10}"
        label = plain(name) if len(each) > 1 else "with domains"
        if curve["with_domains"].notna().all():
            axes.plot(vegf, curve["with_domains"], color=colour, label=label)
            axes.fill_between(vegf, curve["low"], curve["high"], color=colour, alpha=0.3, lw=0)
        elif curve["low"].notna().all():
            axes.plot(vegf, curve["low"], "--", color=colour, label=f"{label}, at least")
    axes.plot(vegf, curve["without_domains"], ":", color=ink(), label="without domains")
    axes.set(xlabel="Free VEGF (nM)", ylabel="Predicted signalling\ndimers a cell")
    axes.set_ylim(bottom=0)
    use_log_scale(axes, "x")
    figure.legend(loc="outside upper center", ncols=2, fontsize="small", frameon=False)
