"""The panel's list of files and layers."""

import dataclasses
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from napari.layers import Layer
from qtpy.QtCore import Signal

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.io.fcs import is_fcs
from punctum.io.tables import sheet_names
from punctum.panels.kit import Debounced, LayerChoice, Panel, TableView, dialogs
from punctum.panels.kit.widgets import Column
from punctum.panels.receptors import sample
from punctum.panels.receptors.rows import fit_rows, selected_rows
from punctum.receptors.tubes import Tube
from punctum.study.receptors.cells import named_apart, read_tubes

FILE_PATTERNS = "Cells (*.fcs *.FCS *.lmd *.LMD *.csv *.tsv *.txt *.xlsx)"
POOL_COLUMN = "Pool as"
EDIT_DELAY_MS = 200


@dataclass(eq=False)
class Source:
    """One sample in the list, and the file or layer that it came from."""

    tube: Tube
    pool: str = ""
    origin: tuple[Path, str | None] | None = None
    layer: Callable[[], Layer | None] = lambda: None
    features: pd.DataFrame | None = None
    simulated: bool = False


class Sources(Column):
    """Opens files and takes layers. ``sample_dropped`` comes when real data replace the sample."""

    changed = Signal()
    sample_dropped = Signal()

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self.samples: list[Source] = []
        self._edits = Debounced(self, panel.guarded(self.catch_up), EDIT_DELAY_MS)
        button = panel.button
        self._sample_button = button(
            "Try the sample", "Open 20,000 simulated cells from a tumour.", self.use_sample
        )
        self._remove_button = button(
            "Remove", "Take the selected samples off the list.", self._on_remove_clicked
        )
        self.row(
            button(
                "Open files…", "Add FCS, CSV or xlsx files, a row a cell.", self._on_open_clicked
            ),
            self._sample_button,
            self._remove_button,
        )
        self.layer_choice = LayerChoice(
            panel.viewer,
            lambda layer: hasattr(layer, "features"),
            "A layer whose features hold a measurement of each cell.",
        )
        self._layer_line = self.row(
            self.layer_choice,
            button(
                "Use layer",
                "Add this layer's features as a sample.",
                lambda: self.add_layer(self.layer_choice.layer),
            ),
        )
        self.layer_choice.changed.connect(self._show)
        self.table = self.add(
            TableView(
                f"Type the same name under '{POOL_COLUMN}' for files that are replicates.",
                editable=[POOL_COLUMN],
            )
        )
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.edited.connect(lambda row, _, text: self.set_pool(row, text))
        self._show()

    @property
    def tubes(self) -> tuple[Tube, ...]:
        """The cells of each sample."""
        return tuple(source.tube for source in self.samples)

    @property
    def pools(self) -> tuple[str, ...]:
        """The pool of each sample, or "" for none."""
        return tuple(source.pool for source in self.samples)

    def open_files(self, paths: list[Path]) -> None:
        """Read files in a worker, asking which sheet to take from a workbook that has several."""

        def list_sheets(_: Progress) -> list[str]:
            return sheet_names(paths[0]) if len(paths) == 1 and not is_fcs(paths[0]) else []

        def read(sheets: list[str]) -> None:
            sheet = None
            if len(sheets) > 1 and not (
                sheet := dialogs.ask_choice(self, "Which sheet holds the cells?", sheets)
            ):
                return
            runner.start(
                lambda progress: read_tubes(paths, sheet, progress),
                lambda tubes: self.add_samples(
                    [Source(t, origin=(p, sheet)) for t, p in zip(tubes, paths, strict=True)]
                ),
            )

        paths = list(dict.fromkeys(path.resolve() for path in paths))
        # A runner of its own, so that opening more files does not cancel these.
        runner = self._panel.add_runner()
        runner.start(list_sheets, read)

    def add_layer(self, layer: Layer) -> None:
        """Take a layer's features as a sample, and follow their changes."""
        if any(source.layer() is layer for source in self.samples):
            self.catch_up()
            return
        features = layer.features.copy()
        source = Source(
            Tube.from_table(features, layer.name),
            layer=weakref.ref(layer),
            features=features,
            simulated=layer.metadata.get(sample.MARK, False),
        )
        self.add_samples([source])

    def use_sample(self) -> None:
        """Take the simulated cells, opening them if they are not in the viewer."""
        viewer = self._panel.viewer
        found = [layer for layer in viewer.layers if layer.metadata.get(sample.MARK)]
        self.add_layer((found or viewer.open_sample("napari-punctum", "cells"))[0])

    def set_pool(self, row: int, name: str) -> None:
        """Make a sample one of the replicates that are pooled under ``name``."""
        self.samples[row].pool = name.strip()
        self._on_changed()

    def remove(self, rows: list[int]) -> None:
        """Take samples off the list."""
        self.samples = [source for row, source in enumerate(self.samples) if row not in rows]
        self._on_changed()

    def catch_up(self) -> None:
        """Take in changed features. Edits in napari's features table send no event."""
        for source in list(self.samples):
            layer = source.layer()
            if layer is None or layer.features.equals(source.features):
                continue
            source.features = layer.features.copy()
            try:
                source.tube = Tube.from_table(source.features, source.tube.name)
            except InputError:
                self.samples.remove(source)
                raise
            finally:
                self._on_changed()

    def add_samples(self, new: list[Source]) -> None:
        """List these samples, and follow the layers among them."""
        if self.samples and all(source.simulated for source in self.samples):
            self.samples.clear()
            self.sample_dropped.emit()
        for source in new:
            if (layer := source.layer()) is not None:
                for name in {"features", "properties", "data"} & set(layer.events):
                    self._panel.listen(getattr(layer.events, name), self._edits.request)
            same = (s for s in self.samples if source.origin and s.origin == source.origin)
            # Opening a file again reads it afresh, since twice in a pool would count it twice.
            if old := next(same, None):
                old.tube = dataclasses.replace(source.tube, name=old.tube.name)
            else:
                source.tube = named_apart(source.tube, self.tubes)
                self.samples.append(source)
        self._on_changed()

    def _on_changed(self) -> None:
        self._show()
        self.changed.emit()

    def _show(self) -> None:
        rows = [(s.tube.name, f"{s.tube.n_cells:,}", s.pool) for s in self.samples]
        self.table.show_table(pd.DataFrame(rows, columns=["Sample", "Cells", POOL_COLUMN]))
        fit_rows(self.table)
        self._remove_button.setVisible(bool(rows))
        self._sample_button.setVisible(not rows)
        self._layer_line.setVisible(self.layer_choice.layer is not None)

    def _on_open_clicked(self) -> None:
        if paths := dialogs.open_files(self, "Open cells", FILE_PATTERNS):
            self.open_files(paths)

    def _on_remove_clicked(self) -> None:
        self.remove(selected_rows(self.table, "sample"))
