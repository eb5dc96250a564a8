"""The VEGF simulation panel, with the control kept under the paper's resistant tumour."""

from punctum.panels.kit import open_panel
from punctum.panels.kit.worker import wait_until_idle


def stage(viewer) -> None:
    panel = open_panel(viewer, "VEGF simulation")
    panel.keep("Control")
    panel.use_preset("3-week D2")
    wait_until_idle()
