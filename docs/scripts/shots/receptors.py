"""The Receptors panel on the simulated cells, gated into two populations."""

from punctum.panels.kit import open_panel
from punctum.panels.kit.worker import wait_until_idle
from punctum.receptors.gates import Axis, Polygon

AXES = Axis("CD34", "log"), Axis("FSC-A")
GATES = {
    "endothelial": ((2000, 2.5e4), (5e4, 2.5e4), (5e4, 1.3e5), (2000, 1.3e5)),
    "tumour": ((20, 8e4), (150, 4.5e4), (1500, 7e4), (1500, 2e5), (20, 2e5)),
}


def stage(viewer) -> None:
    panel = open_panel(viewer, "Receptors")
    panel.sources.use_sample()
    wait_until_idle()
    for name, corners in GATES.items():
        panel.gating.add_shape(Polygon(*AXES, corners), name)
    wait_until_idle()
    panel.gating.show_gate("tumour")
    panel.stage.turn_to(panel.gating)
    wait_until_idle()
