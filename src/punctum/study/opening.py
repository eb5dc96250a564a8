"""Finding, opening and starting studies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from punctum.base.errors import InputError
from punctum.io.images import IMAGE_SUFFIXES
from punctum.io.points import POINT_SUFFIXES
from punctum.store.links import absolute
from punctum.store.listing import list_folder
from punctum.store.places import DEFAULT_FOLDER, study_in, study_of
from punctum.store.points import POINTS_FOLDER
from punctum.store.record import STUDY_FILE
from punctum.store.study import Study
from punctum.study.registry import kind_named


def new_study(folder: str | Path, kind: str, settings: Mapping[str, object] = {}) -> Study[Any]:
    """Start an empty study.

    Parameters
    ----------
    folder
        Where to keep it. It must hold no study yet.
    kind
        "gold" or "fish".
    settings
        Its first settings, by name, as for ``configure``.

    Returns
    -------
    Study
        The study, which is already saved.
    """
    return Study.create(folder, kind, kind_named(kind).specimen_type, settings)


def open_study(folder: str | Path) -> Study[Any]:
    """Open a saved study, which writes nothing.

    Parameters
    ----------
    folder
        Its folder, its ``study.json`` or a folder of its results.

    Returns
    -------
    Study
        The study.

    Raises
    ------
    InputError
        If there is none, or it was saved in a later format.
    """
    home = study_in(Path(folder)) or Path(folder)
    return Study.open(home, lambda kind: kind_named(kind).specimen_type)


def study_for(source: str | Path, kind: str, folder: str | Path | None = None) -> Study[Any]:
    """Open the study of a folder of files, or start one.

    Parameters
    ----------
    source
        The folder of images or point files. If it is itself a study, that is opened.
    kind
        "gold" or "fish". A study of the other kind gives way if it was only ever opened.
    folder
        Where to keep the study. By default it is a subfolder of ``source``.

    Returns
    -------
    Study
        The study. A new one is empty until ``refresh`` takes the files in.

    Raises
    ------
    InputError
        If ``source`` has no images or point files, or has work in a study of the other kind.
    """
    source = Path(source)
    if folder is None or _is_study(source):
        home = study_of(source)
    elif (Path(folder) / STUDY_FILE).exists():
        home = Path(folder)
    else:
        home = study_in(source / DEFAULT_FOLDER)
    if home is not None:
        study = open_study(home)
        if study.kind == kind:
            return study
        if not gives_way(study, source):
            raise InputError(
                f"{home} holds a {study.kind} study, not a {kind} study. "
                "To start afresh, move that folder elsewhere."
            )
        (home / STUDY_FILE).unlink()
    return _started(source, kind, Path(folder or source / DEFAULT_FOLDER))


def gives_way(study: Study[Any], source: Path) -> bool:
    """Say whether a folder's study holds nothing that opening the folder does not give again."""
    return not (
        _is_study(source)
        or study.settings
        or any(
            s.state != "new" or s.has_count or s.has_hand_work or s.has_typed_cells
            for s in study.specimens
        )
    )


def source_given(path: Path) -> Path | None:
    """Return the folder of files that a user means by a path, or None if they mean the study."""
    return None if _is_study(path) else path


def _is_study(path: Path) -> bool:
    """A folder of results stands for its study, unless that study is of this very folder."""
    return study_in(path) not in (None, (path / DEFAULT_FOLDER).resolve())


def _started(source: Path, kind: str, folder: Path) -> Study[Any]:
    inputs = list_folder(source).ending_in(IMAGE_SUFFIXES + POINT_SUFFIXES).values()
    if not inputs:
        raise InputError(f"{source} holds no images or point files.")
    points = folder.resolve() / POINTS_FOLDER
    if any(absolute(path).is_relative_to(points) for path in inputs):
        raise InputError(f"{points} holds your own files. Give the study a folder of its own.")
    return new_study(folder, kind)
