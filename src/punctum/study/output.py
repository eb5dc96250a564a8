"""What every job produces, and how it is written to a folder."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from punctum.base.progress import Progress, no_progress
from punctum.io.export import replacing, write_table, write_text, write_workbook
from punctum.store.listing import RECORD_FILE

if TYPE_CHECKING:
    from punctum.study.style import Drawing

REPORT_FILE = "report.html"
FIGURE_DPI = 150


@dataclass(frozen=True)
class Picture:
    """A captioned JPEG in the report's gallery."""

    caption: str
    jpeg: bytes


@dataclass(frozen=True)
class Output:
    """A result as users see it.

    The keys of ``tables`` and ``figures`` are file names without an ending, such as
    ``cluster_sizes``, with the most useful first. Tables already carry their units.
    """

    title: str
    summary: str
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Drawing] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    methods: str = ""
    notes: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()

    def joined(self, other: Output) -> Output:
        """Append another output's content. Where names clash, this one's stays."""
        return Output(
            self.title,
            f"{self.summary} {other.summary}".strip(),
            self.tables | other.tables | self.tables,
            self.figures | other.figures | self.figures,
            self.settings | other.settings | self.settings,
            f"{self.methods} {other.methods}".strip(),
            self.notes + other.notes,
            self.pictures + other.pictures,
        )


def heading(name: str) -> str:
    """Turn a table's or figure's file name into its heading."""
    return name[:1].upper() + name[1:].replace("_", " ")


def write_output(
    output: Output,
    folder: Path,
    *,
    workbook: bool = False,
    figure_formats: Sequence[str] = ("svg",),
    progress: Progress = no_progress,
) -> None:
    """Write a CSV per table, a PNG and ``figure_formats`` per figure, the settings and a report."""
    from punctum.study.report import render_report

    folder.mkdir(parents=True, exist_ok=True)
    files = [f"{name}.csv" for name in output.tables] + ["tables.xlsx"] * workbook
    files += [f"{name}.{kind}" for name in output.figures for kind in ("png", *figure_formats)]
    _record_run(output, folder, [*files, REPORT_FILE])
    for name, table in output.tables.items():
        progress(0.1, f"Writing {name}.csv")
        write_table(table, folder / f"{name}.csv")
    if workbook and output.tables:
        progress(0.2, "Writing tables.xlsx")
        write_workbook(output.tables, folder / "tables.xlsx")
    pngs = {}
    for done, (name, drawing) in enumerate(output.figures.items()):
        progress(0.3 + 0.7 * done / len(output.figures), f"Drawing {heading(name)}")
        write_figure(drawing, *(folder / f"{name}.{kind}" for kind in ("png", *figure_formats)))
        pngs[name] = (folder / f"{name}.png").read_bytes()
    write_text(render_report(output, pngs), folder / REPORT_FILE)


def _record_run(output: Output, folder: Path, files: list[str]) -> None:
    """Save the settings and list our files. Those of the job's last run go, being out of date."""
    path, job = folder / RECORD_FILE, output.title.partition(":")[0]
    earlier = json.loads(path.read_text("utf-8")) if path.exists() else {}
    by_job = earlier.get("files_by_job", {})
    for name in set(by_job.get(job, ())) - set(files):
        (folder / Path(name).name).unlink(missing_ok=True)
    by_job[job] = files
    record = {
        "punctum": version("napari-punctum"),
        "job": output.title,
        **output.settings,
        "files": sorted({name for names in by_job.values() for name in names}),
        "files_by_job": by_job,
    }
    write_text(json.dumps(record, indent=2, default=str), path)


def write_figure(drawing: Drawing, *paths: Path) -> None:
    """Draw a figure on white and save it as PNG, SVG or PDF, according to each ending."""
    from punctum.study.style import paper_figure

    figure = paper_figure(drawing)
    for path in paths:
        with replacing(path) as scratch:
            figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=FIGURE_DPI)
        figure.set_layout_engine(None)  # The first format's layout serves the others.
