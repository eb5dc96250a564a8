"""The Pattern simulator, with its two starting groups."""

from punctum.panels.kit import open_panel
from punctum.panels.kit.worker import wait_until_idle


def stage(viewer) -> None:
    panel = open_panel(viewer, "Pattern simulator")
    wait_until_idle()
    panel.simulate()
    wait_until_idle()
