"""Stepping through a study's images, correcting them, and marking each one."""

import math
import time
from pathlib import Path
from typing import Any

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QApplication

from punctum.base.errors import InputError
from punctum.io.images import IMAGE_SUFFIXES
from punctum.panels.editing.bench import Bench
from punctum.panels.editing.controls import CorrectionControls
from punctum.panels.editing.importing import file_filter
from punctum.panels.kit import Panel, dialogs, open_panel
from punctum.panels.kit.widgets import Column
from punctum.panels.study.roster import Roster
from punctum.panels.workspace import Workspace
from punctum.store.entry import State
from punctum.store.study import Study
from punctum.study.registry import KIND_NAMES, kind_named, load_images


class Review(Column):
    """The table of images, with the buttons that act on the one on view."""

    marked = Signal()

    def __init__(self, panel: Panel, workspace: Workspace) -> None:
        super().__init__()
        self._panel, self._workspace = panel, workspace
        self._loader = panel.add_runner()
        self._wanted = ""
        self._clicked_at: dict[str, float] = {}
        self._controls: dict[str, Column] = {}
        self.roster = Roster(panel)
        self.roster.chosen.connect(lambda name: panel.guarded(lambda: self.show_image(name))())
        self.add(self.roster.view)
        button = panel.button
        self.row(
            button("Previous", "Open the image before.", lambda: self.go(-1)),
            button("Next", "Open the next image.", lambda: self.go(1)),
            button(
                "Reviewed",
                "Mark this image as checked, and open the next.",
                lambda: self._on_mark_clicked("reviewed"),
            ),
            button(
                "Exclude",
                "Leave this image out of all results, and open the next. Its points are kept; "
                "Reviewed takes it back in.",
                lambda: self._on_mark_clicked("excluded"),
            ),
        )
        self.row(
            button("More tools", "Open this image's own panel.", self._open_tools),
            button(
                "Relink…",
                "Choose this image's file, if it was moved, changed or wrongly paired.",
                self._on_relink_clicked,
            ),
        )

    @property
    def study(self) -> Study:
        """The open study."""
        if self._workspace.study is None:
            raise InputError("Open a folder first.")
        return self._workspace.study

    @property
    def bench(self) -> Bench:
        """The bench of the study's kind."""
        bench: Bench = self._workspace.bench(self.study.kind)
        return bench

    @property
    def on_view(self) -> str | None:
        """The name of the study's image that is on view."""
        document = self.bench.document
        return document.specimen.name if document and document.study is self.study else None

    def on_study_changed(self) -> None:
        """List the open study, and offer the correction controls of its kind."""
        study, self._wanted = self._workspace.study, ""
        self.roster.set_study(study)
        if study is not None and study.kind not in self._controls:
            noun = kind_named(study.kind).point_noun
            self._controls[study.kind] = controls = self.add(Column())
            if (own := self.bench.review_controls(self._panel)) is not None:
                controls.add(own)
            controls.add(CorrectionControls(self._panel, self.bench, noun))
            self._panel.listen(self.bench.changed, self._on_bench_changed)
        for kind, controls in self._controls.items():
            controls.setVisible(study is not None and kind == study.kind)

    def show_image(self, name: str) -> None:
        """Put an image on view."""
        study, bench, self._wanted = self.study, self.bench, name

        def show(loaded: tuple[dict[str, Any], str]) -> None:
            self._wanted = ""
            before = bench.document
            bench.open_entry(study, name, loaded[0])
            if before is not bench.document:
                bench.viewer.reset_view()
            if loaded[1]:
                self._panel.fail(loaded[1])

        self.roster.highlight(name)
        self._loader.start(lambda _: load_images(study, study.entry(name)), show)

    def go(self, step: int) -> None:
        """Open the image ``step`` rows on."""
        names, here = self.roster.names, self._wanted or self.on_view
        row = names.index(here) + step if here in names else 0
        if 0 <= row < len(names):
            self.show_image(names[row])
        else:
            self._panel.say(f"That was the {'last' if step > 0 else 'first'} image.")

    def mark(self, state: State) -> None:
        """Set the state of the image on view, and go on."""
        name = self._name()
        if self._wanted:
            return  # A second click must not mark an image that nobody has seen.
        self.bench.finish_drawing()
        if state == "reviewed" and self.bench.corrector.document.untouched:
            if self.study.entry(name).state != "excluded":
                raise InputError(f"Nothing has been detected in {name} yet. Press Detect all.")
            state = "new"
        try:
            self.study.update(name, state=state)
        finally:
            self.bench.follow_study()
            self.marked.emit()
        self.go(1)

    def relink(self, path: Path, role: str) -> None:
        """Point the image on view at another file."""
        self.study.relink(self._name(), path, role)
        self.show_image(self._name())

    def _name(self) -> str:
        if (name := self.on_view) is None:
            raise InputError("Click an image in the table first.")
        return name

    def _on_mark_clicked(self, state: State) -> None:
        """Take a double click as one, lest it mark an image that nobody has looked at."""
        now = time.monotonic()
        last, self._clicked_at[state] = self._clicked_at.get(state, -math.inf), now
        if 1000 * (now - last) > QApplication.doubleClickInterval():
            self.mark(state)

    def _open_tools(self) -> None:
        open_panel(self._panel.viewer, KIND_NAMES[self.study.kind])

    def _on_relink_clicked(self) -> None:
        roles = list(self.bench.image_looks)
        role = roles[0] if len(roles) == 1 else dialogs.ask_choice(self, "Which file?", roles)
        title, images = (
            f"Choose the {role} of {self._name()}",
            file_filter("Images", IMAGE_SUFFIXES),
        )
        if role and (path := dialogs.open_file(self, title, images)):
            self.relink(path, role)

    def _on_bench_changed(self) -> None:
        if self._workspace.study is not None and (name := self.on_view) is not None:
            self.roster.recount([name])
            self.roster.highlight(self._wanted or name)
