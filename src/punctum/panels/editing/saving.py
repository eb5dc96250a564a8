"""Turning loose corrections into a study, and asking before any work would be lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qtpy.QtWidgets import QWidget

from punctum.panels.kit import dialogs
from punctum.panels.kit.worker import explain
from punctum.store.study import Study
from punctum.study.loose import add_specimen

if TYPE_CHECKING:
    from punctum.panels.editing.bench import Bench
    from punctum.panels.workspace import Workspace


def save_as_study(bench: "Bench", folder: Path) -> Study:
    """Make a study of the image on view, and of the unsaved ones that were detected alike."""
    bench.finish_drawing()
    loose = [d for d in bench.documents if d.unsaved or (d is bench.document and d.study is None)]
    settings = (bench.document if bench.document in loose else loose[-1]).settings.to_dict()
    study = Study.create(folder, bench.kind, settings)
    for document in loose:
        own = document.settings.to_dict()
        if all(own[name] == settings[name] for name in bench.detection_settings):
            detected_with = document.detected_with and document.detected_with.to_dict()
            files, images = document.files, document.images
            name = add_specimen(study, document.specimen, files, images, own, detected_with)
            document.join(study, name)
    bench.workspace.set_study(study)
    bench.follow_study()
    return study


def may_leave(study: Study | None, parent: QWidget) -> bool:
    """Offer to save elsewhere what a study could not write. Return False to stay."""
    if study is None or not study.unsaved:
        return True
    try:
        study.flush()
    except (ValueError, OSError) as error:
        return _offer_to_save(
            parent, f"{explain(error)}\n\nSave the study in another folder?", study.save_as
        )
    return True


def may_close(workspace: "Workspace", parent: QWidget) -> bool:
    """Offer to save all unsaved work. Return False if the window must stay open."""
    for bench in workspace.benches.values():
        bench.finish_drawing()
    documents = [d for bench in workspace.benches.values() for d in bench.documents]
    studies = dict.fromkeys([workspace.study, *(document.study for document in documents)])
    if not all(may_leave(study, parent) for study in studies):
        return False
    for bench in workspace.benches.values():
        asked_about = ""
        while (names := bench.unsaved_names) not in ("", asked_about):
            question = f"Your corrections to {names} are not saved. Save them as a study?"
            if not _offer_to_save(parent, question, partial(save_as_study, bench)):
                return False
            asked_about = names
    return True


def _offer_to_save(parent: QWidget, question: str, save: Callable[[Path], object]) -> bool:
    """Ask until the work is saved or discarded, or the user cancels."""
    asked = question
    while (answer := dialogs.ask_save_discard_cancel(parent, asked)) == "save":
        if (folder := dialogs.choose_folder(parent, "Choose a folder for the study")) is None:
            return False
        try:
            save(folder)
        except (ValueError, OSError) as error:
            asked = f"{explain(error)}\n\n{question}"
        else:
            return True
    return answer == "discard"
