"""The simulated study of larvae, pooled on the template."""

from punctum.panels.fish.sample import open_sample_study
from punctum.panels.kit.worker import wait_until_idle


def stage(viewer) -> None:
    open_sample_study(viewer)
    wait_until_idle()
