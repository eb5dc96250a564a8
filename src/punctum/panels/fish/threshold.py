"""The threshold: shown, dragged with a live preview, typed, or taken from controls."""

from dataclasses import replace

import numpy as np
from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtWidgets import QLabel, QSlider

from punctum.base.errors import InputError
from punctum.panels.fish.editor import FishEditor
from punctum.panels.kit import Debounced, Panel, checkbox, choice, line_edit, sentence
from punctum.panels.kit.form import parse_number
from punctum.panels.kit.widgets import Column, fill, when_typed
from punctum.store.sheet import folded
from punctum.study.fish.thresholds import control_names, is_control, with_level

STEPS = 400
PREVIEW_MS = 30
LEVEL_WIDTH = 62
ORIGINS = {"automatic": "Automatic", "typed": "Set by you", "controls": "From the controls"}


class ThresholdControls(Column):
    """Sets the threshold of all larvae that were imaged like the one on view."""

    def __init__(self, panel: Panel, editor: FishEditor) -> None:
        super().__init__()
        self._editor = editor
        self.colour = choice([], "The colour whose objects are shown and corrected.")
        self.colour.activated.connect(
            panel.guarded(lambda: editor.use_colour(self.colour.currentData()))
        )
        self._colour_line = self.field("Colour", self.colour)
        tooltip = "All that is brighter is signal. It holds for every larva that was imaged alike."
        self.level = line_edit("", f"{tooltip} It is in the image's own counts.")
        when_typed(self.level, panel.guarded(self._on_typed))
        automatic = panel.button(
            "Auto", "Let Punctum choose the threshold.", lambda: self.set(None)
        )
        self.level.setFixedWidth(LEVEL_WIDTH)
        self.slider = QSlider(Qt.Orientation.Horizontal, maximum=STEPS, toolTip=tooltip)
        self.row(QLabel("Threshold"), self.slider, self.level, automatic)
        self.slider.setPageStep(STEPS // 40)
        self._preview_soon = Debounced(self, panel.guarded(self._preview), PREVIEW_MS)
        self.slider.valueChanged.connect(panel.guarded(self._on_slid))
        self.slider.sliderReleased.connect(panel.guarded(self._on_slid))
        self.origin = sentence()
        self.control = checkbox(
            "Uninjected control",
            "This larva was not injected. The threshold is put just above the glow of such larvae.",
        )
        self.control.clicked.connect(panel.guarded(self._on_control_clicked))
        self.row(self.origin, self.control)
        panel.listen(editor.changed, self._refresh)
        panel.guarded(self._refresh)()

    def set(self, level: float | None) -> None:
        """Type the threshold of the colour on view, or with None have it chosen."""
        editor, imaging = self._editor, self._editor.larva.imaging
        typed = with_level(editor.settings.threshold, imaging.label, level) if imaging else None
        editor.set_settings(replace(editor.settings, threshold=typed))
        editor.redraw_soon.request()
        self._refresh()

    def _range(self) -> tuple[float, float, float]:
        """Return black, and the slider's two ends above it. It runs on a log scale between them."""
        signal = self._editor.signal()
        level = max(self._editor.threshold().level - signal.black, signal.grain)
        highest = max(float(signal.smooth.max()) - signal.black, 2 * level)
        return signal.black, min(max(signal.grain, highest / 200), level), highest

    def _slid_level(self) -> float:
        black, lowest, highest = self._range()
        return float(f"{black + lowest * (highest / lowest) ** (self.slider.value() / STEPS):.4g}")

    def _on_slid(self) -> None:
        if self.slider.isSliderDown():
            self.level.setText(f"{self._slid_level():.7g}")
            self._preview_soon.request()
        else:
            self.set(self._slid_level())

    def _preview(self) -> None:
        if self.slider.isSliderDown():
            self._editor.objects_layer.draw(self._editor.objects(self._slid_level()).counted)

    def _on_typed(self) -> None:
        text = self.level.text().strip()
        level = parse_number(text, "The threshold") if text else None
        if level is not None and not 0 <= level < np.inf:
            raise InputError(f"The threshold must be zero or more, not {text}.")
        self.set(level)

    def _on_control_clicked(self) -> None:
        editor, larva = self._editor, self._editor.specimen
        names = [n for n in control_names(editor.settings) if folded(n) != folded(larva.name)]
        if self.control.isChecked():
            names.append(larva.name)
        settings = replace(editor.settings, controls=", ".join(names) or None, threshold=None)
        try:
            if is_control(larva, settings) != self.control.isChecked():
                raise InputError(
                    "Set this under Uninjected controls, in the Fish panel's Advanced."
                )
            editor.set_settings(settings)
        finally:
            self._refresh()

    def _refresh(self) -> None:
        editor = self._editor
        colours = (editor.specimen.colours or {}) if editor.opened else {}
        fill(self.colour, {role: colour.name for role, colour in colours.items()})
        self._colour_line.setVisible(len(colours) > 1)
        self.setEnabled(bool(colours))
        self.control.setChecked(bool(colours) and is_control(editor.specimen, editor.settings))
        imaging = editor.larva.imaging if colours else None
        self.slider.setEnabled(imaging is not None and editor.larva.role in editor.signals)
        if colours:
            self.colour.setCurrentIndex(list(colours).index(editor.larva.role))
        if self.slider.isSliderDown():
            return
        self.level.setText(f"{imaging.threshold.level:.7g}" if imaging else "")
        self.origin.setText("")
        if imaging is not None and self.slider.isEnabled():
            whose = f", for {imaging.label}" if imaging.label else ""
            self.origin.setText(f"{ORIGINS[imaging.threshold.origin]}{whose}.")
            black, lowest, highest = self._range()
            share = np.log(max(imaging.threshold.level - black, lowest) / lowest) / np.log(
                highest / lowest
            )
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(STEPS * share))
