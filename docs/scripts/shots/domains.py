"""The Domain fit panel, with the predicted signalling of a simulated study's groups."""

from punctum.panels.kit import open_panel
from punctum.panels.kit.worker import wait_until_idle


def stage(viewer) -> None:
    panel = open_panel(viewer, "Domain fit")
    panel.use_sample()
    wait_until_idle()
    panel.analyse("Overlay groups")
    wait_until_idle()
