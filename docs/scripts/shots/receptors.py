"""The Receptors panel on the simulated cells, gated into two populations."""

from punctum.panels.kit import open_panel
from punctum.panels.kit.worker import wait_until_idle
from punctum.receptors.gates import Range


def stage(viewer) -> None:
    panel = open_panel(viewer, "Receptors")
    panel.sources.use_sample()
    panel.gating.add_shape(Range("CD34", high=1500), "tumour")
    panel.gating.add_shape(Range("CD34", low=2000), "endothelial")
    wait_until_idle()
