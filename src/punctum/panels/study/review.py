"""Stepping through a study's images, correcting them, and marking each one."""

import math
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QApplication

from punctum.base.errors import InputError
from punctum.io.images import IMAGE_SUFFIXES
from punctum.panels.editing.importing import file_filter
from punctum.panels.editing.view import ImageView
from punctum.panels.kit import Panel, checkbox, dialogs, open_panel
from punctum.panels.kit.widgets import Column
from punctum.panels.study.editors import editor_of, review_controls
from punctum.panels.study.sheet import Sheet
from punctum.panels.workspace import Workspace
from punctum.store.discover import relinked
from punctum.store.links import Link
from punctum.store.sharing import sharing_image
from punctum.store.specimen import Specimen, State
from punctum.store.study import Study
from punctum.store.workers import ALL_CORES
from punctum.study.registry import TITLES, kind_named

SHEET_FILES = (".csv", ".tsv", ".txt", ".xlsx")


class Review(Column):
    """The table of images, with the buttons that act on the one on view."""

    def __init__(self, panel: Panel, workspace: Workspace) -> None:
        super().__init__()
        self._panel, self._workspace = panel, workspace
        self._settler = panel.add_runner()
        self._wanted = self._highlighted = ""
        self._clicked_at: dict[str, float] = {}
        self._controls: dict[str, Column] = {}
        self.sheet = Sheet(panel, workspace)
        self.sheet.chosen.connect(lambda name: panel.guarded(lambda: self.show_image(name))())
        self.add(self.sheet.view)
        self.blind = checkbox(
            "Blind", "Hide names and groups, and shuffle the order. The methods text says so."
        )
        self.blind.toggled.connect(panel.guarded(self._on_blind_toggled))
        button = panel.button
        self.row(
            button("Previous", "Open the image before (left arrow).", lambda: self.go(-1)),
            button("Next", "Open the next image (right arrow).", lambda: self.go(1)),
            button(
                "Reviewed",
                "Mark this image as checked, and open the next (key G).",
                lambda: self._on_mark_clicked("reviewed"),
            ),
            button(
                "Exclude",
                "Leave this image out of all results, and open the next (Shift+X). Its points are "
                "kept; Reviewed takes it back in.",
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
            button(
                "Load sheet…",
                "Fill in the table from a file with a column 'image', and any of group, replicate, "
                "experiment and time_point.",
                self._on_load_clicked,
            ),
            self.blind,
        )
        self.add(self.sheet.note)  # Below the buttons, so that it never moves them.

    @property
    def study(self) -> Study[Specimen]:
        """The open study."""
        if self._workspace.study is None:
            raise InputError("Open a folder first.")
        return self._workspace.study

    @property
    def editor(self) -> ImageView[Any]:
        """The editor of the study's kind."""
        return editor_of(self._workspace, self.study.kind)

    @property
    def on_view(self) -> str | None:
        """The name of the study's image that is on view."""
        opened = self.editor.opened
        return opened.specimen.name if opened and opened.study is self.study else None

    def on_study_changed(self) -> None:
        """List the open study, and offer the correction controls of its kind."""
        study, self._wanted = self._workspace.study, ""
        self.end_blind()
        if study is not None and study.kind not in self._controls:
            self._controls[study.kind] = controls = self.add(Column())
            for widget in review_controls(self._panel, self._workspace, study.kind):
                controls.add(widget)
            self._panel.listen(self.editor.changed, self._on_editor_changed)
            self._panel.relay(self.editor.step_asked, self._on_step_asked)
            self._panel.relay(self.editor.mark_asked, self._on_mark_asked)
        for kind, controls in self._controls.items():
            controls.setVisible(study is not None and kind == study.kind)

    def end_blind(self) -> None:
        """Show names and groups from now on."""
        if self.blind.isChecked():
            with QSignalBlocker(self.blind):
                self.blind.setChecked(False)
            self._set_blind(False)

    def show_image(self, name: str) -> None:
        """Put an image on view."""
        editor, before = self.editor, self.editor.opened

        def on_view() -> None:
            self._wanted = ""
            if before is not editor.opened:
                editor.viewer.reset_view()
                editor.safely(editor.start_review)

        editor.open_from(self.study, name, on_view)
        self._wanted = self._highlighted = name
        self.sheet.highlight(name)

    def go(self, step: int) -> None:
        """Open the image ``step`` rows on."""
        names, here = self.sheet.names, self._wanted or self.on_view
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
        self.editor.finish_drawing()
        specimen = self.editor.specimen
        if state == "excluded" or specimen.state == "excluded":
            self.study.edit(name, lambda now: now.excluded(state == "excluded"))
            self._settle()
        elif reason := self.editor.out_of_date():
            raise InputError(reason)
        elif not specimen.has_count:
            raise InputError("Nothing has been detected in this image yet. Press Detect all.")
        if state == "reviewed" and specimen.has_count:
            blind = self.editor.blind or (specimen.state == state and specimen.reviewed_blind)
            marked = partial(replace, state=state, reviewed_with=None, reviewed_blind=blind)
            self.study.edit(name, marked)
        self._workspace.follow()
        self.go(1)

    def relink(self, path: Path, role: str) -> None:
        """Point the image on view at another file. If that shows other pixels, ask first."""
        name, study, link = self._name(), self.study, Link.to(path, chosen=True)

        def moved(now: Specimen) -> Specimen:
            return relinked(now, now.images | {role: link}, study.settings)

        before = self.editor.specimen
        moved(before)  # A file that cannot serve is refused before any question.
        question = (
            f"{path.name} shows other pixels than {name} did. Use it, and keep any hand work?"
        )
        differs = role in before.files and before.files[role].content != link.content
        if not differs or dialogs.confirm(self, question):
            study.edit_all({one.id: moved for one in sharing_image(before, study.specimens)})
            self._workspace.follow()

    def _settle(self) -> None:
        """Judge the images anew by those that now count, as the command would."""
        study = self.study
        settle = kind_named(study.kind).detector.settle
        self._settler.start(
            lambda progress: settle(study, progress, ALL_CORES), lambda _: self._workspace.follow()
        )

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

    def _on_step_asked(self, step: int) -> None:
        if self._workspace.study and self.on_view:
            self._panel.guarded(lambda: self.go(step))()

    def _on_mark_asked(self, state: State) -> None:
        if self._workspace.study and self.on_view:
            self._panel.guarded(lambda: self._on_mark_clicked(state))()

    def _set_blind(self, blind: bool) -> None:
        for kind in self._controls:
            editor_of(self._workspace, kind).blind = blind
        self.sheet.set_blind(blind)

    def _on_blind_toggled(self) -> None:
        blind = self.blind.isChecked()
        self._set_blind(blind)
        self._panel.say("")
        if not (names := self.sheet.names):
            return
        if blind:
            waiting = [n for n in names if self.study.record.by_name[n].state == "detected"]
            self.show_image((waiting or names)[0])
        elif self.on_view:
            self.show_image(self.on_view)

    def _open_tools(self) -> None:
        open_panel(self._panel.viewer, TITLES[self.study.kind])

    def _on_relink_clicked(self) -> None:
        roles = list(self.editor.image_looks)
        role = roles[0] if len(roles) == 1 else dialogs.ask_choice(self, "Which file?", roles)
        title, images = (
            f"Choose the {role} of {self._name()}",
            file_filter("Images", IMAGE_SUFFIXES),
        )
        if role and (path := dialogs.open_file(self, title, images)):
            self.relink(path, role)

    def _on_load_clicked(self) -> None:
        if path := dialogs.open_file(self, "Load a sheet", file_filter("Tables", SHEET_FILES)):
            self.sheet.load(path)

    def _on_editor_changed(self) -> None:
        name = self._workspace.study and (self._wanted or self.on_view)
        if name and name != self._highlighted:
            self._highlighted = name
            self.sheet.highlight(name)
