"""The editor of each kind of study, loaded when needed. A kind without one gets plain points."""

from functools import cache
from typing import Any

from qtpy.QtWidgets import QWidget

from punctum.panels.editing.controls import CorrectionControls
from punctum.panels.editing.point_editor import PointEditor
from punctum.panels.editing.view import ImageView
from punctum.panels.kit import Panel
from punctum.panels.workspace import Workspace
from punctum.study.registry import kind_named


def editor_of(workspace: Workspace, kind: str) -> ImageView[Any]:
    """Return a window's editor of a kind."""
    editor: ImageView[Any] = workspace.member(_editor_type(kind))
    return editor


def review_controls(panel: Panel, workspace: Workspace, kind: str) -> list[QWidget]:
    """Return the controls for reviewing and correcting a specimen of a kind."""
    if kind == "gold":
        from punctum.panels.gold.outline_controls import OutlineControls

        gold = workspace.member(_editor_type(kind))
        return [OutlineControls(panel, gold), CorrectionControls(panel, gold)]
    if kind != "fish":
        return [CorrectionControls(panel, workspace.member(_editor_type(kind)))]
    from punctum.panels.fish.controls import LarvaControls
    from punctum.panels.fish.editor import FishEditor
    from punctum.panels.fish.threshold import ThresholdControls
    from punctum.panels.fish.tools import ObjectTools

    editor = workspace.member(FishEditor)
    return [part(panel, editor) for part in (LarvaControls, ThresholdControls, ObjectTools)]


@cache
def _editor_type(kind: str) -> Any:
    if kind == "gold":
        from punctum.panels.gold.editor import GoldEditor

        return GoldEditor
    if kind == "fish":
        from punctum.panels.fish.editor import FishEditor

        return FishEditor

    class PlainEditor(PointEditor[Any]):
        def __init__(self, workspace: Workspace) -> None:
            super().__init__(workspace, kind_named(kind))

    return PlainEditor
