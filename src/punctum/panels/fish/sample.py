"""The simulated two-group study in napari's sample menu."""

from typing import Any

import napari

from punctum.panels.fish.editor import FishEditor
from punctum.panels.kit import Debounced, OwnLayers, open_panel
from punctum.panels.kit.layers import KEY
from punctum.panels.workspace import workspace_of
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE, Images
from punctum.study.fish.pipeline import KIND
from punctum.study.fish.sample import sample_study


def simulated_larvae() -> list[Any]:
    """Return the study's first larva as layer data. In a window, the whole study then opens."""
    if (viewer := napari.current_viewer()) is not None:
        Debounced(workspace_of(viewer), lambda: open_sample_study(viewer)).request()
        if OwnLayers(viewer, KIND.name).keys():
            return [(None,)]  # napari's word for no new layer.
    name, larva = next(sample_study())
    images: Images = {BRIGHTFIELD: larva.brightfield, FLUORESCENCE: larva.fluorescence}
    # Marked as the editor's own layers, which it goes on to use for each larva.
    return [
        (
            images[role],
            look | {"name": f"{name} {role}", "metadata": {KEY: f"{KIND.name}/{role}"}},
            "image",
        )
        for role, look in FishEditor.image_looks.items()
    ]


def open_sample_study(viewer: napari.Viewer) -> None:
    """Open the simulated study in the Study panel, and show its groups pooled."""
    workspace = workspace_of(viewer)
    editor, before = workspace.member(FishEditor), workspace.study
    panel = open_panel(viewer, "Study")

    def pool_once_open() -> None:
        opened = editor.opened
        if opened and opened.study is workspace.study and opened.study is not before:
            editor.changed.disconnect(pool_once_open)
            if editor.has_count:
                editor.safely(editor.pooled.show)

    editor.changed.connect(pool_once_open)
    panel.guarded(lambda: panel.try_sample(KIND.name))()
