"""Which files in a folder are Punctum's results, and how a new set takes their place."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from punctum.base.errors import InputError
from punctum.io.export import move
from punctum.io.files import reading

RECORD_FILE = "punctum-run.json"
"""Holds a run's settings, and lists the files in its folder that Punctum wrote."""
LOCK_FILE = ".results-lock"
SCRATCH_FOLDER = ".results-part"
STUDY_FILES = ("study.json", "points", "conflicts", "images", ".cache")
FORMAT_1_SUBFOLDERS = (
    "updates", "single-values", "components", "cell-by-cell",
    "sweep", "sensitivity", "insertion-rate", "break-even",
)  # fmt: skip
MOST_NAMED = 5


def read_record(folder: Path) -> dict[str, Any]:
    """Return the record of the run that wrote a folder's results. It is empty if none did."""
    if not (folder / RECORD_FILE).exists():
        return {}
    with reading(folder / RECORD_FILE, "the record of a run"):
        record: dict[str, Any] = json.loads((folder / RECORD_FILE).read_bytes())
        if "punctum" not in record:
            raise ValueError("Punctum did not write it")
    return record


def file_digest(path: Path) -> str | None:
    """Return a short name for a file's content, or None if there is no such file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@contextmanager
def replacing_results(folder: Path, names: Sequence[str], inputs: Sequence[Path]) -> Iterator[Path]:
    """Yield an empty folder for these files and their record, which then replace earlier results.

    An earlier result that is among the ``inputs`` stays, and stays on record.
    """
    _earlier_results(folder, names, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    scratch = folder / SCRATCH_FOLDER
    with filelock.FileLock(folder / LOCK_FILE):
        shutil.rmtree(scratch, ignore_errors=True)  # A run that was killed leaves one.
        stage = scratch / "new"
        try:
            stage.mkdir(parents=True, exist_ok=True)
            yield stage
            going, staying = _earlier_results(folder, names, inputs)  # Minutes may have passed.
            if staying:
                _add_to_record(stage, staying)
            _swap(folder, going, [RECORD_FILE, *names], stage, scratch / "old")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _earlier_results(
    folder: Path, names: Sequence[str], inputs: Sequence[Path]
) -> tuple[list[str], dict[str, str | None]]:
    """Return the results that go and the digests of those that stay, or refuse to go on."""
    ours = {
        name: digest for name, digest in recorded_files(folder).items() if _is_result(folder, name)
    }
    present = [name for name in dict.fromkeys([*names, *ours]) if (folder / name).exists()]
    given = [path for path in inputs if path.exists()]
    read = [name for name in present if any(map((folder / name).samefile, given))]
    _refuse(folder, [name for name in read if name in names], "this run reads")
    _refuse(folder, [name for name in present if name not in ours], "Punctum did not write")
    going = [name for name in present if name not in read]
    edited = [name for name in going if ours[name] not in (None, file_digest(folder / name))]
    _refuse(folder, edited, "someone has edited since Punctum's last run")
    return going, {name: ours[name] or file_digest(folder / name) for name in read}


def _refuse(folder: Path, names: list[str], which: str) -> None:
    if names:
        more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        raise InputError(
            f"The results would replace {', '.join(names[:MOST_NAMED])}{more} in {folder}, which "
            f"{which}. Choose another folder for the results, or move what is in the way."
        )


def _is_result(folder: Path, name: str) -> bool:
    """Whatever a record says, nothing outside its folder is a result, and no part of a study."""
    path = Path(name)
    inside = not path.anchor and ".." not in path.parts
    return inside and (folder / path).is_file() and path.parts[0] not in STUDY_FILES


def recorded_files(folder: Path) -> dict[str, str | None]:
    """Return the files that a folder's record lists, each with its digest where that is known."""
    record = read_record(folder)
    if "digests" in record:
        return dict(record["digests"])
    names = list(record.get("files", ()))
    # Format 1 did not list the files that were written after its report.
    for job, files in record.get("files_by_job", {}).items():
        if job == "Gold particles study":
            names += ["particles.csv", "clusters.csv"]
        elif job == "Receptors per cell" and any(name.endswith(".pdf") for name in files):
            names.append("tables.xlsx")
        elif job == "VEGF simulation" and "tables.xlsx" not in files:
            names += ["model.xml", "scenario-as-run.json"]
            for subfolder in FORMAT_1_SUBFOLDERS:
                below = read_record(folder / subfolder).get("files_by_job", {})
                if job in below:
                    names += [f"{subfolder}/{name}" for name in (*below[job], RECORD_FILE)]
    return dict.fromkeys(names)


def _add_to_record(folder: Path, digests: dict[str, str | None]) -> None:
    record = read_record(folder)
    record["digests"] |= digests
    record["files"] = sorted(record["digests"])
    (folder / RECORD_FILE).write_text(json.dumps(record, indent=2), "utf-8")


def _swap(folder: Path, old: list[str], new: list[str], stage: Path, aside: Path) -> None:
    """Move the old files out and the new ones in or, if one is held open, move them all back.

    The record leaves last and arrives first. So even if the program is killed, the folder never
    holds results of two runs, or one that its record does not list.
    """
    if (folder / RECORD_FILE).exists():
        old = [*old, RECORD_FILE]
    moves = [(folder / name, aside / name) for name in old]
    moves += [(stage / name, folder / name) for name in new]
    with ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            move(source, target)
            undo.callback(move, target, source)
        undo.pop_all()
    for subfolder in sorted({(folder / name).parent for name in old} - {folder}, reverse=True):
        with suppress(OSError):  # It holds new results, or the user's own files.
            subfolder.rmdir()
