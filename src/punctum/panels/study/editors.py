"""The editor of each kind of study, loaded when needed. A kind without one gets plain points."""

from functools import cache
from typing import Any

from qtpy.QtWidgets import QWidget

from punctum.panels.editing.point_editor import PointEditor
from punctum.panels.kit import Panel
from punctum.panels.workspace import Workspace
from punctum.study.registry import kind_named


def editor_of(workspace: Workspace, kind: str) -> PointEditor[Any]:
    """Return a window's editor of a kind."""
    editor: PointEditor[Any] = workspace.member(_editor_type(kind))
    return editor


def review_controls(panel: Panel, workspace: Workspace, kind: str) -> QWidget | None:
    """Return any controls of a kind's own for reviewing a specimen."""
    if kind != "fish":
        return None
    from punctum.panels.fish.controls import LarvaControls
    from punctum.panels.fish.editor import FishEditor

    return LarvaControls(panel, workspace.member(FishEditor))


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
