"""Choosing the template, its regions and the injection region."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import imagecodecs

from punctum.fish.settings import NO_INJECTION
from punctum.io.export import replacing
from punctum.io.images import IMAGE_SUFFIXES
from punctum.io.points import POINT_SUFFIXES
from punctum.panels.editing.importing import file_filter
from punctum.panels.fish.editor import FishEditor
from punctum.panels.kit import Panel, dialogs, sentence
from punctum.panels.kit.widgets import Column
from punctum.study.fish.template import template_of


class TemplateControls(Column):
    """A file that cannot serve is refused before it reaches the settings."""

    def __init__(self, panel: Panel, editor: FishEditor) -> None:
        super().__init__()
        self._panel, self._editor = panel, editor
        self._about = self.add(sentence())
        button = panel.button
        self.row(
            button(
                "Template…",
                "Load a mask of your own template, with its snout on the left and its belly down.",
                lambda: self._choose("template", IMAGE_SUFFIXES),
            ),
            button(
                "Regions…",
                "Load your own regions: ImageJ selections, a table of corners, or a label image.",
                lambda: self._choose("regions", POINT_SUFFIXES + IMAGE_SUFFIXES),
            ),
            button(
                "Built-in",
                "Go back to the built-in template and regions.",
                lambda: self.use(template=None, regions=None),
            ),
            button("Picture…", "Save the template's picture, to draw regions on.", self._save),
        )
        panel.listen(editor.changed, self._refresh)
        self._refresh()

    def use(self, **files: Path | None) -> None:
        """Take the ``template`` or the ``regions`` from a file, or given None the built-in ones."""
        names: dict[str, Any] = {key: path and str(path.resolve()) for key, path in files.items()}
        if "template" in names:
            names.setdefault("regions", None)  # They were drawn on the template before.
        settings = replace(self._editor.settings, **names)
        options = [*template_of(settings).regions, NO_INJECTION]
        if settings.injection_region.casefold() not in map(str.casefold, options):
            region = dialogs.ask_choice(self, "Where were the cells injected?", options)
            if region is None:
                return
            settings = replace(settings, injection_region=region)
        self._editor.set_settings(settings)

    def _choose(self, key: str, suffixes: tuple[str, ...]) -> None:
        if path := dialogs.open_file(self, f"Choose the {key}", file_filter(key.title(), suffixes)):
            self.use(**{key: path})

    def _save(self) -> None:
        if path := dialogs.save_file(self, "Save the template", "template", (".png",)):
            with replacing(path) as scratch:
                picture = template_of(self._editor.settings).picture()
                scratch.write_bytes(imagecodecs.png_encode(picture))
            self._panel.say(f"Saved {path}.")

    def _refresh(self) -> None:
        settings = self._editor.settings
        template, regions = (
            Path(name).name if name else "built-in"
            for name in (settings.template, settings.regions)
        )
        self._about.setText(f"Template: {template}. Regions: {regions}.")
