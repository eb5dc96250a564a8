"""The simulated two-group study in napari's sample menu."""

from typing import Any

import napari

from punctum.panels.fish.bench import FishBench
from punctum.panels.kit import Debounced, OwnLayers, open_panel
from punctum.panels.kit.layers import KEY
from punctum.panels.workspace import workspace_of
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE, Images
from punctum.study.fish.sample import sample_study


def simulated_larvae() -> list[Any]:
    """Return the study's first larva as layer data. In a window, the whole study then opens."""
    if (viewer := napari.current_viewer()) is not None:
        Debounced(workspace_of(viewer), lambda: open_sample_study(viewer)).request()
        if OwnLayers(viewer, FishBench.kind).keys():
            return [(None,)]  # napari's word for no new layer.
    name, larva = next(sample_study())
    images: Images = {BRIGHTFIELD: larva.brightfield, FLUORESCENCE: larva.fluorescence}
    # Marked as the bench's own layers, which it goes on to use for each larva.
    return [
        (
            images[role],
            look | {"name": f"{name} {role}", "metadata": {KEY: f"{FishBench.kind}/{role}"}},
            "image",
        )
        for role, look in FishBench.image_looks.items()
    ]


def open_sample_study(viewer: Any) -> None:
    """Open the simulated study in the Study panel, and show its groups pooled."""
    workspace = workspace_of(viewer)
    bench, before = workspace.bench(FishBench.kind), workspace.study
    panel = open_panel(viewer, "Study")

    def pool_once_open() -> None:
        document = bench.document
        if document and document.study is workspace.study and document.study is not before:
            bench.changed.disconnect(pool_once_open)
            if not document.untouched:
                bench.safely(bench.pooled.show)

    bench.changed.connect(pool_once_open)
    panel.guarded(lambda: panel.try_sample(FishBench.kind))()
