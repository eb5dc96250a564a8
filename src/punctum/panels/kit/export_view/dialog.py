"""The choice of what a figure shows, and its export."""

import re

from napari.layers import Image, Layer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.io.export import write_table
from punctum.panels.kit import dialogs
from punctum.panels.kit.export_view.scene import offered_layers, usual_layers, view_of
from punctum.panels.kit.frame import Frame
from punctum.panels.kit.layers import in_figure
from punctum.panels.kit.widgets import Column, choice, sentence
from punctum.panels.kit.worker import Runner
from punctum.study.output import COLUMN_MM, PAGE_MM
from punctum.study.view.files import RASTERS, VECTORS, write_view
from punctum.study.view.page import Page
from punctum.study.view.table import points_in_view
from punctum.study.writing import data_file

FIELDS = {"The field on view": False, "The whole image": True}
WIDTHS = {"One column (85 mm)": COLUMN_MM, "Two columns (180 mm)": PAGE_MM}


class ViewDialog(QDialog):
    """Ticks for the layers, the field and the width. Save asks for a file, and writes it."""

    def __init__(self, panel: Frame, runner: Runner) -> None:
        layers, usual = offered_layers(panel.viewer)[::-1], usual_layers(panel.viewer)
        super().__init__(panel, windowTitle="Export view")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._panel, self._runner, self._layers = panel, runner, layers
        form = Column()
        QVBoxLayout(self).addWidget(form)
        form.add(sentence("Show in the figure:"))
        self.ticks = form.add(QListWidget(toolTip="Ticked layers are drawn. Hidden ones can be."))
        for layer in layers:
            state = Qt.CheckState.Checked if layer in usual else Qt.CheckState.Unchecked
            QListWidgetItem(layer.name, self.ticks).setCheckState(state)
        self.field = choice(FIELDS, "Either way, no pixel of the image is lost or smoothed.")
        self.print_width = choice(WIDTHS, "Lettering and lines are sized for print at this width.")
        self.print_width.setCurrentIndex(int(any(in_figure(layer).is_wide for layer in usual)))
        form.field("Field", self.field)
        form.field("Width in print", self.print_width)
        save = QPushButton("Save…", objectName="Save…", toolTip="Save as PNG, TIFF, SVG or PDF.")
        cancel = QPushButton("Cancel", toolTip="Save nothing.")
        form.row(save, cancel)
        save.setDefault(True)
        save.clicked.connect(self.accept)
        cancel.clicked.connect(self.reject)
        self.accepted.connect(panel.guarded(self._export))
        self.resize(360, 320)

    def _export(self) -> None:
        viewer, panel = self._panel.viewer, self._panel
        layers = [
            layer
            for row, layer in enumerate(self._layers)
            if self.ticks.item(row).checkState() == Qt.CheckState.Checked and layer in viewer.layers
        ][::-1]
        if not layers:
            raise InputError("Tick at least one layer to export.")
        whole, width = FIELDS[self.field.currentText()], WIDTHS[self.print_width.currentText()]
        view = view_of(viewer, layers, whole, width)
        Page.of(view)  # Refuses a field that is too large, before a file is asked for.
        path = dialogs.save_file(panel, "Export view", _file_name(layers), RASTERS + VECTORS)
        if path is None:
            return
        points, table = points_in_view(view), data_file(path)
        question = f"Replace {table.name} with this view's points?"
        if table.exists() and not dialogs.confirm(panel, question):
            return

        def write(progress: Progress) -> str:
            write_view(view, path, progress=progress)
            write_table(points, table)
            return f"Saved {path}, and its points in {table.name}."

        self._runner.start(write, panel.say)


def _file_name(layers: list[Layer]) -> str:
    first = next((layer for layer in layers if isinstance(layer, Image)), layers[0])
    return re.sub(r"[^\w-]+", "_", first.name) + "_view"
