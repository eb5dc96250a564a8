"""Keys are written with Control, which on a Mac means Cmd."""

from app_model.types import KeyBinding, KeyMod
from qtpy.QtCore import QEvent, QObject
from qtpy.QtGui import QKeySequence


def binding(name: str) -> KeyBinding | str:
    """Return what napari is to bind for a name such as ``Control-Shift-Z``."""
    if not name.startswith("Control-"):
        return name
    rest = KeyBinding.from_str(name.removeprefix("Control-"))
    return KeyBinding.from_int(KeyMod.CtrlCmd | rest.to_int())


def shown(name: str) -> str:
    """Return a name such as ``Ctrl+Z`` as this computer's menus write it."""
    return str(QKeySequence(name).toString(QKeySequence.SequenceFormat.NativeText))


class OwnKeys(QObject):
    """Keeps the window's shortcuts from taking any key while a widget has the focus."""

    def __init__(self, widget: QObject) -> None:
        super().__init__(widget)
        widget.installEventFilter(self)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        """Claim each key, and let the event go on."""
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
        return False
