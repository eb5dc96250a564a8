"""An output as a folder of files, written whole or not at all."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from punctum.base.progress import Progress, no_progress, part_of
from punctum.io.export import replacing, write_parts, write_table, write_text, write_workbook
from punctum.store.results_folder import RECORD_FILE, file_digest, read_record, replacing_results
from punctum.study.output import (
    COLUMNS_FILE,
    FIGURES_FOLDER,
    REPORT_FILE,
    LongTable,
    Output,
    Plot,
    heading,
)

WORKBOOK_FILE = "tables.xlsx"
# Text stays editable, and the same plot gives the same bytes.
VECTOR_STYLE: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "0"}
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def write_output(
    output: Output,
    folder: Path,
    *,
    every_format: bool = False,
    progress: Progress = no_progress,
) -> None:
    """Write the report, the settings, a CSV per table, and each figure with its data.

    A figure is an SVG and, unless it is folded, a PNG. With ``every_format``, each is a PNG and a
    PDF as well, and the tables are also a workbook. These files take the place of all the folder's
    earlier results, and of nothing else.
    """
    with replacing_results(folder, _names(output, every_format), output.inputs) as stage:
        _write(output, stage, every_format, progress)


def written_with(folder: Path, key: str) -> Output | None:
    """Return the words of the results with this key, if a folder holds them all, unchanged."""
    record = read_record(folder)
    if record.get("key") != key or record["punctum"] != version("napari-punctum"):
        return None
    if any(file_digest(folder / name) != digest for name, digest in record["digests"].items()):
        return None
    notes, problems = tuple(record["notes"]), tuple(record["problems"])
    return Output(record["job"], record["summary"], notes=notes, problems=problems, key=key)


def write_figure(plot: Plot, *paths: Path) -> bytes | None:
    """Save a plot as PNG, SVG or PDF, according to each ending, and its data as a CSV beside it.

    Return a small JPEG of a plot whose files are too large for the report.
    """
    save = plot.save or partial(_save_drawing, plot)
    small_copy = save(*paths)
    write_table(plot.data(), data_file(paths[0]))
    return small_copy


def _save_drawing(plot: Plot, *paths: Path) -> None:
    from matplotlib import rc_context

    from punctum.study.style import paper_figure

    figure = paper_figure(plot.draw, plot.width_mm, plot.height_mm)
    for path in paths:
        kind = path.suffix[1:].lower()
        with replacing(path) as scratch, rc_context(VECTOR_STYLE):
            figure.savefig(scratch, format=kind, dpi=plot.dpi, **SAVE_OPTIONS[kind])


def data_file(figure: Path) -> Path:
    """Return the file that holds a figure's data."""
    return figure.with_suffix(".csv")


def _figure_files(name: str, plot: Plot, every_format: bool) -> list[str]:
    """List a figure's pictures, starting with the one that the report shows."""
    kinds = ["svg"] if plot.folded and not plot.save else ["png", "svg"]
    if every_format:
        kinds = ["png", "svg", "pdf"]
    return [f"{FIGURES_FOLDER}/{name}.{kind}" for kind in kinds]


def _names(output: Output, every_format: bool) -> list[str]:
    """List the files that an output becomes, but for its record."""
    names = [output.file_of(name) for name in (*output.tables, *output.long_tables)]
    if every_format and output.tables:
        names.append(WORKBOOK_FILE)
    if output.main_tables:
        names.append(COLUMNS_FILE)
    for name, plot in output.figures.items():
        names += [*_figure_files(name, plot, every_format), f"{FIGURES_FOLDER}/{name}.csv"]
    for subfolder, part in output.subfolders.items():
        names += [f"{subfolder}/{name}" for name in (RECORD_FILE, *_names(part, every_format))]
    return [*names, *output.texts, REPORT_FILE]


def _write(output: Output, folder: Path, every_format: bool, progress: Progress) -> None:
    from punctum.study.report import MAX_ROWS, render_columns, render_report

    names = _names(output, every_format)
    for parent in {(folder / name).parent for name in names}:
        parent.mkdir(parents=True, exist_ok=True)
    tables, pictures, small_copies = {}, {}, {}
    for name, table in output.tables.items():
        progress(0, f"Writing {name}.csv")
        write_table(table, folder / output.file_of(name))
        tables[name] = table.head(MAX_ROWS), len(table)
    for name, long in output.long_tables.items():
        tables[name] = _write_long(long, folder / output.file_of(name), MAX_ROWS, progress)
    if every_format and output.tables:
        progress(0.2, f"Writing {WORKBOOK_FILE}")
        write_workbook(output.tables, folder / WORKBOOK_FILE)
    for name, text in output.texts.items():
        write_text(text, folder / name)
    step = 0.7 / max(len(output.figures) + len(output.subfolders), 1)
    for done, (name, plot) in enumerate(output.figures.items()):
        progress(0.3 + step * done, f"Drawing {heading(name)}")
        pictures[name] = [folder / file for file in _figure_files(name, plot, every_format)]
        small_copies[name] = write_figure(plot, *pictures[name])
    for done, (name, part) in enumerate(output.subfolders.items(), len(output.figures)):
        start = 0.3 + step * done
        _write(part, folder / name, every_format, part_of(progress, start, start + step))
    if output.main_tables:
        write_text(render_columns(output, tables), folder / COLUMNS_FILE)
    write_text(render_report(output, tables, pictures, small_copies), folder / REPORT_FILE)
    _write_record(output, folder, names)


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
