"""What every subject's report must be like."""

import re

import numpy as np
from matplotlib.collections import Collection
from matplotlib.colors import TABLEAU_COLORS, to_hex, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from punctum.study.glossary import OWN_COLUMN
from punctum.study.output import COLUMN_MM, PAGE_MM
from punctum.study.style import paper_figure

UNSAFE = {*TABLEAU_COLORS.values(), "#ff0000", "#008000", "#00ff00"}


def assert_fit_to_print(output, own_columns=()):
    """Check each plot and each main table of an output. `own_columns` came from the user."""
    output = output.whole()
    for name, plot in output.figures.items():
        assert plot.title and not plot.title.endswith("."), name
        assert not re.match(r"(?i)(figure|table)[ _]\d", plot.title) and "figure_" not in name
        assert plot.caption.endswith(".") and len(plot.caption) > 40, name
        assert plot.width_mm in (COLUMN_MM, PAGE_MM) and plot.dpi >= 300, name
        assert len(plot.data().columns), name
        figure = paper_figure(plot, plot.width_mm, plot.height_mm)
        assert not colours_of(figure) & UNSAFE, name
        drawn, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
        overhang = np.array([-drawn.x0, -drawn.y0, drawn.x1 - width, drawn.y1 - height])
        assert overhang.max() < 0.02, f"{name} is cut off"
    for name, glossary in output.main_tables.items():
        columns = set(output.tables.get(name, ())) - set(own_columns)
        assert not [column for column in columns if glossary.explain(column)[0] == OWN_COLUMN], name
    for part in output.subfolders.values():
        assert_fit_to_print(part, own_columns)


def colours_of(figure):
    colours = []
    for artist in figure.findobj():
        if isinstance(artist, Line2D):
            colours.append(artist.get_color())
        elif isinstance(artist, Collection) and artist.get_array() is not None:
            continue  # A colour map gives these their colours.
        elif isinstance(artist, Patch | Collection):
            colours += [artist.get_facecolor(), artist.get_edgecolor()]
    return {to_hex(each) for colour in colours for each in to_rgba_array(colour) if each[3]}
