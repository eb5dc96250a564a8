"""Predicted signalling against the concentration of VEGF."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from punctum.study.gold.domains.plots.scales import use_log_scale
from punctum.study.legends import legend_below
from punctum.study.output import Plot
from punctum.study.style import colour, ink

LEGEND_ROW_MM = 3


def signalling_plot(curves: pd.DataFrame, quoted: Sequence[str]) -> Plot:
    """Show the curves of each set of images. ``quoted`` gives the figures at the chosen dose."""
    has_value, has_low = curves["with_domains"].notna(), curves["low"].notna()
    lines = ["with no domains (dotted)"]
    if has_value.any():
        lines.append("as fitted (solid)")
    if (has_low & ~has_value).any():
        lines.append("as a lower bound for the fitted domains (dashed)")
    caption = (
        f"Signalling dimers a cell, {' and '.join(lines)}. This is the prediction of Punctum's own "
        "model, and not a measurement."
    )
    if (has_value & has_low).any():
        caption += (
            " A band is the fit's 95% interval, without any error in the model or its constants."
        )
    is_predicted = len(lines) > 1
    return Plot(
        f"Predicted VEGF signalling, {'with and without' if is_predicted else 'without'} domains",
        " ".join([caption, *quoted]),
        partial(_draw, curves=curves),
        curves.copy,
        folded=not is_predicted,
        height_mm=65 + LEGEND_ROW_MM * (curves["images"].nunique() - 1),
    )


def _draw(figure: Figure, curves: pd.DataFrame) -> None:
    axes = figure.add_subplot()
    keys: dict[str, Artist] = {}
    each = list(curves.groupby("images", sort=False))
    for index, (name, curve) in enumerate(each):
        vegf, shade = curve["vegf_nm"], colour(index)
        label = str(name) if len(each) > 1 else "With domains"
        if curve["with_domains"].notna().all():
            (keys[label],) = axes.plot(vegf, curve["with_domains"], color=shade)
            axes.fill_between(vegf, curve["low"], curve["high"], color=shade, alpha=0.25, lw=0)
        elif curve["low"].notna().all():
            (keys[f"{label}, at least"],) = axes.plot(vegf, curve["low"], "--", color=shade)
    (keys["Without domains"],) = axes.plot(vegf, curve["without_domains"], ":", color=ink())
    axes.set(xlabel="Free VEGF (nM)", ylabel="Predicted dimers a cell")
    axes.set_ylim(bottom=0)
    use_log_scale(axes, "x")
    legend_below(figure, keys)
