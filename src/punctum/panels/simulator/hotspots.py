"""Each simulated group's hotspots, edited by clicking in the viewer or typing in a table."""

from dataclasses import asdict, replace
from itertools import chain, repeat

import numpy as np
import pandas as pd
from napari.layers import Points
from napari.utils.events import Event
from qtpy.QtCore import QObject, Signal

from punctum.fish.patterns import YOLK_AND_FAR_TAIL, YOLK_AND_TAIL, Hotspot
from punctum.panels.kit import Panel, TableView
from punctum.panels.kit.form import parse_number
from punctum.panels.template_layers import TemplateLayers, group_colours

GROUPS = ("A", "B")
FIELDS = {"x": "x", "y": "y", "width": "sigma", "weight": "weight"}
"""The table's editable columns, with the field of ``Hotspot`` that each shows."""
SMALLEST_RING = 6.0


class HotspotEditor(QObject):
    """Holds ``hotspots`` by group. Layers and ``table`` only show them, and pass on edits."""

    changed = Signal()

    def __init__(self, panel: Panel, layers: TemplateLayers) -> None:
        super().__init__(panel)
        self._layers = layers
        self.hotspots = {"A": list(YOLK_AND_TAIL), "B": list(YOLK_AND_FAR_TAIL)}
        self.table = TableView(
            "Double-click to edit. Width is the standard deviation in px. A group's hotspots share "
            "its foci in proportion to their weights.",
            editable=FIELDS,
            height=118,
        )
        self.table.edited.connect(lambda *cell: panel.attempt(lambda: self._edit_cell(*cell)))
        self._show_table()

    def set(self, group: str, hotspots: list[Hotspot]) -> None:
        """Replace a group's hotspots."""
        self.hotspots[group] = list(hotspots)
        self._show_table()
        if self._layers.get(_layer_name(group)) is not None:
            self.show_layer(group)
        self.changed.emit()

    def show_layer(self, group: str) -> Points:
        """Show a group's hotspots as rings at twice their width."""
        spots = self.hotspots[group]
        colour = group_colours(pd.Series([group]), GROUPS)[0]
        first = {"border_width": 1.2, "border_width_is_relative": False}
        layer = self._layers.show_editable(
            _layer_name(group),
            np.array([(spot.y, spot.x) for spot in spots], float).reshape(-1, 2),
            first | {"face_color": "transparent", "border_color": [colour]},
            lambda event: self._on_layer_edited(group, event),
            size=[max(4 * spot.sigma, SMALLEST_RING) for spot in spots] or SMALLEST_RING,
        )
        layer.current_face_color, layer.current_border_color = "transparent", colour
        return layer

    def _show_table(self) -> None:
        rows = [
            [group, number, *(asdict(spot)[field] for field in FIELDS.values())]
            for group, spots in self.hotspots.items()
            for number, spot in enumerate(spots, start=1)
        ]
        self.table.show_table(pd.DataFrame(rows, columns=["group", "hotspot", *FIELDS]))

    def _edit_cell(self, row: int, column: str, text: str) -> None:
        group, number = self.table.table.loc[row, ["group", "hotspot"]]
        spots, value = list(self.hotspots[group]), parse_number(text, f"The {column}")
        spots[number - 1] = replace(spots[number - 1], **{FIELDS[column]: value})
        self.set(group, spots)

    def _on_layer_edited(self, group: str, event: Event) -> None:
        spots = self.hotspots[group]
        if event.action == "removed":
            spots = [spot for row, spot in enumerate(spots) if row not in event.data_indices]
        # A new hotspot starts with the mean weight of those that are there.
        new = Hotspot(0, 0, weight=float(np.mean([spot.weight for spot in spots] or [1])))
        places = event.source.data.round(1).tolist()
        placed = zip(chain(spots, repeat(new)), places, strict=False)
        self.set(group, [replace(spot, y=y, x=x) for spot, (y, x) in placed])


def _layer_name(group: str) -> str:
    return f"Hotspots of {group}"
