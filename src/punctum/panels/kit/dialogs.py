"""Every question that a panel asks. Call these as ``dialogs.name``, so that tests can answer."""

from pathlib import Path
from typing import Literal, TypeAlias

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

Button: TypeAlias = QMessageBox.StandardButton


def open_file(parent: QWidget, title: str, patterns: str) -> Path | None:
    """Ask for a file. ``patterns`` is like ``"Tables (*.csv *.xlsx)"``."""
    name, _ = QFileDialog.getOpenFileName(parent, title, "", f"{patterns};;All files (*)")
    return Path(name) if name else None


def open_files(parent: QWidget, title: str, patterns: str) -> list[Path]:
    """Ask for one or more files."""
    names, _ = QFileDialog.getOpenFileNames(parent, title, "", f"{patterns};;All files (*)")
    return [Path(name) for name in names]


def choose_folder(parent: QWidget, title: str) -> Path | None:
    """Ask for a folder."""
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def save_file(parent: QWidget, title: str, name: str, endings: tuple[str, ...]) -> Path | None:
    """Ask where to save. The path has one of ``endings``, such as ``(".csv", ".xlsx")``."""
    filters = {f"{ending[1:].upper()} (*{ending})": ending for ending in endings}
    typed, chosen = QFileDialog.getSaveFileName(parent, title, name, ";;".join(filters))
    if not typed or Path(typed).suffix.lower() in endings:
        return Path(typed) if typed else None
    path = Path(typed + filters[chosen])
    return path if not path.exists() or confirm(parent, f"Replace {path.name}?") else None


def ask_text(parent: QWidget, question: str, default: str = "") -> str | None:
    """Ask for a line of text."""
    text, accepted = QInputDialog.getText(parent, "Punctum", question, text=default)
    return str(text) if accepted else None


def ask_choice(parent: QWidget, question: str, options: list[str]) -> str | None:
    """Ask for one of some options."""
    text, accepted = QInputDialog.getItem(parent, "Punctum", question, options, editable=False)
    return str(text) if accepted else None


def confirm(parent: QWidget, question: str) -> bool:
    """Ask a question with yes or no."""
    return bool(_ask(parent, question, Button.Yes | Button.No) == Button.Yes)


def ask_save_discard_cancel(parent: QWidget, question: str) -> Literal["save", "discard", "cancel"]:
    """Ask what to do with unsaved work."""
    answer = _ask(parent, question, Button.Save | Button.Discard | Button.Cancel)
    return "save" if answer == Button.Save else "discard" if answer == Button.Discard else "cancel"


def _ask(parent: QWidget, question: str, buttons: Button) -> Button:
    box = QMessageBox(QMessageBox.Icon.Question, "Punctum", question, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()
    return box.standardButton(box.clickedButton())
