"""The Study panel, two images into the review of a simulated study."""

from punctum.panels.kit import open_panel
from punctum.panels.kit.worker import wait_until_idle


def stage(viewer) -> None:
    panel = open_panel(viewer, "Study")
    panel.try_sample()
    for _ in range(2):
        wait_until_idle()
        panel.review.mark("reviewed")
