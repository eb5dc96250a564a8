"""The parts from which every panel is built.

A panel reads top to bottom in the order of the work::

    class ExamplePanel(Panel):
        def __init__(self, napari_viewer):
            super().__init__(napari_viewer)
            self.form = SettingsForm(ExampleSettings)
            step = self.step("1. Analyse")
            step.add(self.form.widget("threshold"))
            step.row(self.button("Run", "What it does, in a biologist's words.", self.analyse))
            self.results = self.add_results(inputs=self.form.value)
            self.form.changed.connect(self.results.check)
            self.step("Advanced", folded=True).add(self.form.widget())

        def analyse(self):
            settings = self.form.value()
            self.make_result(self.results, lambda progress: job(settings, progress))
"""

from punctum.panels.kit import dialogs
from punctum.panels.kit.form import SettingsForm
from punctum.panels.kit.layers import LayerChoice, OwnLayers
from punctum.panels.kit.panel import Panel, open_panel
from punctum.panels.kit.plot import PlotView
from punctum.panels.kit.results import ResultView
from punctum.panels.kit.table import TableView
from punctum.panels.kit.widgets import Step, checkbox, choice, line_edit, sentence
from punctum.panels.kit.worker import Debounced, Runner

__all__ = [
    "Debounced",
    "LayerChoice",
    "OwnLayers",
    "Panel",
    "PlotView",
    "ResultView",
    "Runner",
    "SettingsForm",
    "Step",
    "TableView",
    "checkbox",
    "choice",
    "dialogs",
    "line_edit",
    "open_panel",
    "sentence",
]
