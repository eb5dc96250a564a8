"""An output as a folder of files, written whole or not at all."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from punctum.base.progress import Progress, no_progress, part_of
from punctum.io.export import replacing, write_parts, write_table, write_text, write_workbook
from punctum.store.results_folder import RECORD_FILE, file_digest, read_record, replacing_results
from punctum.study.output import REPORT_FILE, LongTable, Output, heading

if TYPE_CHECKING:
    from punctum.study.style import Drawing

WORKBOOK_FILE = "tables.xlsx"
FIGURE_DPI = 150


def write_output(
    output: Output,
    folder: Path,
    *,
    workbook: bool = False,
    figure_formats: Sequence[str] = ("svg",),
    progress: Progress = no_progress,
) -> None:
    """Write a CSV per table, a PNG and ``figure_formats`` per figure, the settings and a report.

    They take the place of all the folder's earlier results, and of nothing else.
    """
    formats = ("png", *figure_formats)
    with replacing_results(folder, _names(output, workbook, formats), output.inputs) as stage:
        _write(output, stage, workbook, formats, progress)


def written_with(folder: Path, key: str) -> Output | None:
    """Return the words of the results with this key, if a folder holds them all, unchanged."""
    record = read_record(folder)
    if record.get("key") != key or record["punctum"] != version("napari-punctum"):
        return None
    if any(file_digest(folder / name) != digest for name, digest in record["digests"].items()):
        return None
    notes, problems = tuple(record["notes"]), tuple(record["problems"])
    return Output(record["job"], record["summary"], notes=notes, problems=problems, key=key)


def write_figure(drawing: Drawing, *paths: Path) -> None:
    """Draw a figure on white and save it as PNG, SVG or PDF, according to each ending."""
    from matplotlib import rc_context

    from punctum.study.style import EDITABLE_TEXT, paper_figure

    figure = paper_figure(drawing)
    for path in paths:
        with replacing(path) as scratch, rc_context(EDITABLE_TEXT):
            figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=FIGURE_DPI)
        figure.set_layout_engine(None)  # The first format's layout serves the others.


def _names(output: Output, workbook: bool, formats: Sequence[str]) -> list[str]:
    """List the files that an output becomes, but for its record."""
    names = [f"{name}.csv" for name in (*output.tables, *output.long_tables)]
    if workbook and output.tables:
        names.append(WORKBOOK_FILE)
    names += [f"{name}.{kind}" for name in output.figures for kind in formats]
    for subfolder, part in output.subfolders.items():
        names += [f"{subfolder}/{name}" for name in (RECORD_FILE, *_names(part, workbook, formats))]
    return [*names, *output.texts, REPORT_FILE]


def _write(
    output: Output, folder: Path, workbook: bool, formats: Sequence[str], progress: Progress
) -> None:
    from punctum.study.report import MAX_ROWS, render_report

    folder.mkdir(exist_ok=True)
    tables, pngs = {}, {}
    for name, table in output.tables.items():
        progress(0, f"Writing {name}.csv")
        write_table(table, folder / f"{name}.csv")
        tables[name] = table.head(MAX_ROWS), len(table)
    for name, long in output.long_tables.items():
        tables[name] = _write_long(long, folder / f"{name}.csv", MAX_ROWS, progress)
    if workbook and output.tables:
        progress(0.2, f"Writing {WORKBOOK_FILE}")
        write_workbook(output.tables, folder / WORKBOOK_FILE)
    for name, text in output.texts.items():
        write_text(text, folder / name)
    step = 0.7 / max(len(output.figures) + len(output.subfolders), 1)
    for done, (name, drawing) in enumerate(output.figures.items()):
        progress(0.3 + step * done, f"Drawing {heading(name)}")
        write_figure(drawing, *(folder / f"{name}.{kind}" for kind in formats))
        pngs[name] = (folder / f"{name}.png").read_bytes()
    for done, (name, part) in enumerate(output.subfolders.items(), len(output.figures)):
        start = 0.3 + step * done
        _write(part, folder / name, workbook, formats, part_of(progress, start, start + step))
    write_text(render_report(output, tables, pngs), folder / REPORT_FILE)
    _write_record(output, folder, _names(output, workbook, formats))


def _write_long(
    table: LongTable, path: Path, n_kept: int, progress: Progress
) -> tuple[pd.DataFrame, int]:
    """Write a long table, and return its first rows and its length."""
    rows: list[list[object]] = []
    length = 0

    def parts() -> Iterator[pd.DataFrame]:
        nonlocal length
        for part in table.parts():
            progress(0.1, f"Writing {path.name}")
            first = part.head(n_kept - len(rows)).reindex(columns=table.columns)
            rows.extend(first.to_numpy(object).tolist())
            length += len(part)
            yield part

    write_parts(table.columns, parts(), path)
    return pd.DataFrame(rows, columns=table.columns, dtype=object), length


def _write_record(output: Output, folder: Path, names: list[str]) -> None:
    about = {"punctum": version("napari-punctum"), "job": output.title}
    results = {
        "summary": output.summary,
        "notes": output.notes,
        "problems": output.all_problems,
        "key": output.key,
        "files": sorted(names),
        "digests": {name: file_digest(folder / name) for name in names},
    }
    if taken := output.settings.keys() & {*about, *results}:
        raise KeyError(f"The record of a run keeps {sorted(taken)} for itself.")
    record = about | output.settings | results
    write_text(json.dumps(record, indent=2, default=str), folder / RECORD_FILE)
