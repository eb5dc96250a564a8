"""The Gold particles panel, on a corner of the simulated micrograph."""

from punctum.panels.kit import open_panel
from punctum.panels.kit.layers import centre_view
from punctum.panels.kit.worker import wait_until_idle


def stage(viewer) -> None:
    panel = open_panel(viewer, "Gold particles")
    panel.try_sample()
    wait_until_idle()
    panel.editor.corrector.use_tool("select")
    centre_view(viewer, panel.editor.opened.layer, (400, 380), span=640)
