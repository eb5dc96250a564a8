import gc
from pathlib import Path

from npe2 import PluginManifest
from npe2.manifest.utils import import_python_name

from punctum.panels.kit import Panel


def test_the_manifest_loads_every_panel_and_leaves_the_collector_running():
    offered = PluginManifest.from_file(Path(__file__).parents[2] / "napari.yaml").contributions
    names = {command.id: command.python_name for command in offered.commands}
    panels = {import_python_name(names[widget.command]) for widget in offered.widgets}
    assert len(panels) == 8 and all(issubclass(panel, Panel) for panel in panels)
    assert gc.isenabled()
