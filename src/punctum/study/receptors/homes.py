"""Where the flow studies that a panel starts are kept, and how they are found again."""

import json
import shutil
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from punctum.base.errors import InputError
from punctum.io.export import write_text
from punctum.store.links import absolute
from punctum.store.places import (
    DEFAULT_FOLDER,
    data_folder,
    remember,
    studies_of_files_in,
    study_in,
    study_of,
)
from punctum.store.record import STUDY_FILE
from punctum.store.study import Study
from punctum.study.receptors.record import KIND, TubeRecord

LAYERS_FOLDER = "layers"
MOST_RECENT = 20


def open_flow_study(folder: Path) -> Study[TubeRecord]:
    """Open the flow study in a folder, and refuse a study of another kind."""

    def type_of(kind: str) -> type[TubeRecord]:
        if kind != KIND:
            raise InputError(f"{folder} holds a {kind} study, not one of receptors.")
        return TubeRecord

    return Study.open(folder, type_of)


def is_flow_study(path: Path) -> bool:
    """Whether a folder or its ``study.json`` stands for a study of receptors."""
    with suppress(OSError, ValueError, KeyError):
        if home := study_in(path):
            return bool(json.loads((home / STUDY_FILE).read_bytes())["kind"] == KIND)
    return False


def study_of_sheet(sheet: Path) -> Path | None:
    """Return the study in which a sheet has been worked on in a window, if there is one."""
    sheet = absolute(sheet)
    beside = _beside(sheet)
    return study_of(sheet) or (beside if is_flow_study(beside) else None)


def study_for_sheet(sheet: Path) -> Study[TubeRecord]:
    """Open a sheet's study or the command's latest of it, or start one beside it."""
    sheet = absolute(sheet)
    if home := study_of_sheet(sheet) or next(iter(studies_of_files_in(sheet.resolve())), None):
        study = open_flow_study(home)
        if study.record.source in (None, sheet):
            return study
    try:
        return Study.create(_beside(sheet), KIND, TubeRecord)
    except InputError:
        return unplaced_study()


def unplaced_study() -> Study[TubeRecord]:
    """Start a study in the user's data folder."""
    return Study.create(data_folder(KIND) / uuid.uuid4().hex[:12], KIND, TubeRecord)


def move_study(study: Study[TubeRecord], folder: Path) -> None:
    """Go on in another folder, with the layers' values, which no other file holds."""
    own = study.folder / LAYERS_FOLDER
    study.save_as(folder)

    def moved(tube: TubeRecord) -> TubeRecord:
        files = dict(tube.files)
        for role, link in tube.files.items():
            if link.path.parent == own:
                (study.folder / LAYERS_FOLDER).mkdir(exist_ok=True)
                copy = shutil.copy2(link.path, study.folder / LAYERS_FOLDER)
                files[role] = replace(link, path=Path(copy))
        return replace(tube, files=files)

    study.edit_all({tube.id: moved for tube in study.specimens})
    note_use(study, instead_of=own.parent)


def note_use(study: Study[TubeRecord], instead_of: Path | None = None) -> None:
    """Put a study first among the recent ones, and make it the one that its sheet stands for."""
    if study.record.source is not None:
        remember(study.folder, [study.record.source.resolve()])
    names = [tube.name for tube in study.specimens]
    title = study.record.source.name if study.record.source else ", ".join(names[:3])
    others = {f: t for f, t in recent_studies().items() if f not in (study.folder, instead_of)}
    recent = list(({study.folder: title} | others).items())[:MOST_RECENT]
    with suppress(OSError):  # The study is whole without that.
        data_folder(KIND).mkdir(parents=True, exist_ok=True)
        write_text(json.dumps(recent, default=str), data_folder(KIND) / "recent.json")


def recent_studies() -> dict[Path, str]:
    """Return the folders and titles of the studies last opened in a window, the latest first."""
    with suppress(OSError, ValueError):
        recent = json.loads((data_folder(KIND) / "recent.json").read_bytes())
        return {
            Path(folder): title for folder, title in recent if Path(folder, STUDY_FILE).exists()
        }
    return {}


def _beside(sheet: Path) -> Path:
    return sheet.with_name(f"{DEFAULT_FOLDER}-{sheet.stem}")
