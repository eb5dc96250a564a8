"""A job's output on screen: its sentence, its plots and tables, and their export."""

from collections.abc import Callable
from pathlib import Path

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QStackedWidget

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.io.export import write_table
from punctum.panels.kit import dialogs
from punctum.panels.kit.frame import Frame
from punctum.panels.kit.plot import PlotView
from punctum.panels.kit.stage import Stage, stretch
from punctum.panels.kit.table import TableView
from punctum.panels.kit.widgets import Column, choice, fill, sentence
from punctum.store.keys import key_of
from punctum.store.results_folder import RECORD_FILE
from punctum.study.output import Output, heading
from punctum.study.writing import data_file, write_figure, write_output

VIEW_HEIGHT, MOST_VIEW_HEIGHT, PIXELS_PER_MM = 260, 420, 3.2
ENDINGS = {"Plot": (".png", ".svg", ".pdf"), "Table": (".csv", ".xlsx")}

Inputs = Callable[[], object]
"""Returns all that a result is made from, as it stands now, and changes nothing."""


def present_key(inputs: Inputs) -> str:
    """Return the key of some inputs. Those that cannot be read have one that no result has."""
    try:
        return key_of(inputs())
    except InputError as error:
        return key_of("refused", str(error))


class ResultView(Column):
    """Shows an ``Output``, which carries the key of its inputs as they were when its work began.

    ``row_clicked`` gives a table's name and the row, as a Series.
    """

    row_clicked = Signal(str, object)
    live = False
    """Whether a newer result always follows by itself, so that a late one need not be marked."""

    def __init__(self, panel: Frame, inputs: Inputs) -> None:
        super().__init__()
        self.inputs, self._key = inputs, ""
        self._panel = panel
        self._exports = panel.add_runner()
        self._views: dict[str, tuple[str, str]] = {}
        self.output: Output | None = None
        self.out_of_date = False
        self.summary = self.add(sentence())
        self.summary.setStyleSheet("font-weight: bold")
        self.picker = choice([], "Choose the plot or table to show.")
        self.picker.setMaxVisibleItems(30)
        self.picker.currentIndexChanged.connect(panel.guarded(self._show_view))
        self._save = panel.button(
            "Save…",
            "Save this plot (PNG, SVG, PDF) with its data, or this table (CSV, xlsx).",
            self._on_save_clicked,
        )
        self._export = panel.button(
            "Export all…",
            "Write every table and plot, the settings and a report to a folder.",
            self._on_export_clicked,
        )
        self.row(self.picker, self._save, self._export)
        self.plot = PlotView(panel.viewer, height=VIEW_HEIGHT)
        self.table = TableView(height=VIEW_HEIGHT)
        self.table.row_clicked.connect(self._on_row_clicked)
        self._stack = self.add(QStackedWidget())
        self._stack.addWidget(self.plot)
        self._stack.addWidget(self.table)
        self._stack.setFixedHeight(VIEW_HEIGHT)
        self.caption = self.add(sentence())
        self.notes = self.add(sentence())
        self.hide()

    def put_on(self, stage: Stage, title: str) -> Column:
        """Move the plot and the table to a page in the window's middle, and return that page."""
        for widget in (self.plot, self.table, self._stack):
            stretch(widget)
        page = Column()
        page.add(self._stack)
        page.add(self.caption)
        stage.addTab(page, title)
        self.picker.activated.connect(lambda _: stage.turn_to(page))
        return page

    @property
    def current(self) -> tuple[str, str]:
        """What is shown: "Plot" or "Table", and its name."""
        return self._views.get(self.picker.currentText(), ("", ""))

    def begin_result(self, inputs: Inputs, key: str) -> None:
        """Drop the last result. The outputs shown from now on were made from this key."""
        self.inputs, self._key = inputs, key
        self.output, self.out_of_date = None, False

    def show_current(self, output: Output) -> None:
        """Show a result that was made this instant, without a worker."""
        self.begin_result(self.inputs, present_key(self.inputs))
        self.show_output(output)

    def show_output(self, output: Output | None) -> None:
        """Show a result, staying on the same plot or table if it has one. None hides the view."""
        self.output = output
        self.setVisible(output is not None)
        if output is None:
            self.plot.show_drawing(None)
            self.caption.clear()
            self._stack.setCurrentWidget(self.plot)
            return
        self._show_summary(output)
        self.notes.setText("\n".join(output.all_problems + output.notes))
        self.notes.setVisible(bool(self.notes.text()))
        self._views = {f"Plot: {heading(name)}": ("Plot", name) for name in output.figures}
        self._views |= {f"Table: {heading(name)}": ("Table", name) for name in output.tables}
        fill(self.picker, list(self._views))
        self._show_view()

    def show_reason(self, reason: str) -> None:
        """Say why there is no result, in the place of one."""
        self.show_output(Output("", reason))
        self.output = None
        self._save.setEnabled(False)
        self._export.setEnabled(False)

    def select(self, name: str, kind: str | None = None) -> None:
        """Turn to a plot or table by name."""
        kind = kind or next(kind for kind, known in self._views.values() if known == name)
        self.picker.setCurrentText(f"{kind}: {heading(name)}")

    def check(self, *_: object) -> bool:
        """Mark the result as out of date or as current, and say whether it is current."""
        if self.output is None:
            return False
        self.out_of_date = present_key(self.inputs) != self._key
        self._show_summary(self.output)
        return not self.out_of_date

    def export_all(self, folder: Path) -> None:
        """Write everything to a folder."""
        write = self._writer(self._exportable(), folder)
        self._exports.start(write, lambda _: self._panel.say(f"Exported to {folder}."))

    def save_current(self, path: Path) -> None:
        """Write the plot or table that is shown."""
        output, (kind, name) = self._exportable(), self.current

        def write(_: Progress) -> None:
            if kind == "Plot":
                write_figure(output.figures[name], path)
            else:
                write_table(output.tables[name], path)

        self._exports.start(write, lambda _: self._panel.say(f"Saved {path}."))

    def _writer(self, output: Output, folder: Path) -> Callable[[Progress], object]:
        return lambda progress: write_output(output, folder, every_format=True, progress=progress)

    def _exportable(self) -> Output:
        self._panel.catch_up()
        if self.output is None or not self.check():
            raise InputError("This result is out of date. Run it again before you export it.")
        return self.output

    def _warning(self) -> str:
        return "Out of date: run it again."

    def _show_summary(self, output: Output) -> None:
        warning = f"{self._warning()} It was: " if self.out_of_date else ""
        self.summary.setText(warning + output.summary)
        self._save.setEnabled(not self.out_of_date)
        self._export.setEnabled(not self.out_of_date)

    def _show_view(self) -> None:
        kind, name = self.current
        if self._stack.parent() is self:
            self._stack.setVisible(bool(kind))
        self.caption.setVisible(kind == "Plot")
        if self.output is not None and kind == "Plot":
            self._stack.setCurrentWidget(self.plot)
            plot = self.output.figures[name]
            self._fit_height(round(PIXELS_PER_MM * plot.height_mm))
            self.plot.show_drawing(plot)
            self.caption.setText(f"{plot.title}. {plot.caption}")
        elif self.output is not None and kind == "Table":
            self._stack.setCurrentWidget(self.table)
            self.table.show_table(self.output.tables[name])

    def _fit_height(self, wanted: int) -> None:
        """Give a plot with several rows more room, unless it has the window's middle."""
        if self._stack.parent() is self:
            for widget in (self._stack, self.plot, self.table):
                widget.setFixedHeight(min(max(wanted, VIEW_HEIGHT), MOST_VIEW_HEIGHT))

    def _on_row_clicked(self, row: int) -> None:
        self.row_clicked.emit(self.current[1], self.table.table.iloc[row])

    def _on_save_clicked(self) -> None:
        self._exportable()
        kind, name = self.current
        if path := dialogs.save_file(self, f"Save {heading(name)}", name, ENDINGS[kind]):
            data = data_file(path)
            is_free = kind == "Table" or not data.exists()
            if is_free or dialogs.confirm(self, f"Replace {data.name} with this plot's data?"):
                self.save_current(path)

    def _on_export_clicked(self) -> None:
        self._exportable()
        if folder := dialogs.choose_folder(self, "Export to a folder"):
            used = (folder / RECORD_FILE).exists()
            if not used or dialogs.confirm(self, f"Replace all the results in {folder}?"):
                self.export_all(folder)
