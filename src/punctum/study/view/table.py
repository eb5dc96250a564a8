"""The data behind a view."""

import pandas as pd

from punctum.study.view.description import Dots, View, moved
from punctum.study.view.page import Page
from punctum.study.view.pixels import to_picture


def points_in_view(view: View) -> pd.DataFrame:
    """Return the points in the field, with their entry in the legend and pixel in the figure."""
    page, parts = Page.of(view), []
    for dots in view.overlays:
        if isinstance(dots, Dots) and (shown := view.field.holds(dots.yx)).any():
            y, x = moved(to_picture(view.field, page.zoom), dots.yx[shown]).T
            own = pd.DataFrame(
                {"legend": dots.name, "figure_x_px": x + page.margin, "figure_y_px": y}
            )
            if dots.table is not None:
                more = dots.table[shown].drop(columns=own.columns, errors="ignore")
                own = own.join(more.reset_index(drop=True))
            parts.append(own)
    if not parts:
        return pd.DataFrame(columns=["legend", "figure_x_px", "figure_y_px"])
    return pd.concat(parts, ignore_index=True)
