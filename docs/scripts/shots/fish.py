"""Fish metastases, on a simulated larva."""

from punctum.panels.kit import open_panel
from punctum.panels.kit.worker import wait_until_idle


def stage(viewer) -> None:
    panel = open_panel(viewer, "Fish metastases")
    wait_until_idle()
    panel.try_sample()
    wait_until_idle()
