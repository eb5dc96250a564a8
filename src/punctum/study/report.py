"""The report, which is one self-contained page for any output, and the page of columns."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from punctum.base.text import cell_text, count_of
from punctum.study.output import COLUMNS_FILE, FIGURES_FOLDER, REPORT_FILE, Output, heading

MAX_ROWS = 200
PREVIEW_ROWS = 20
MEDIA_TYPES = {".png": "image/png", ".svg": "image/svg+xml", ".jpg": "image/jpeg"}

Tables = Mapping[str, tuple[pd.DataFrame, int]]
"""The first `MAX_ROWS` rows of each table, and its length."""


def render_report(
    output: Output,
    tables: Tables,
    pictures: Mapping[str, Sequence[Path]],
    small_copies: Mapping[str, bytes | None],
) -> str:
    """Return the report's HTML. It shows a figure's small JPEG, or else its first picture."""
    shown = {
        name: {
            "file": output.file_of(name),
            "rows": head[: PREVIEW_ROWS if length > MAX_ROWS else None],
            "length": length,
        }
        for name, (head, length) in tables.items()
    }
    figures = [
        {
            "plot": plot,
            "source": _source(pictures[name][0], small_copies[name]),
            "stem": f"{FIGURES_FOLDER}/{name}",
            "kinds": [path.suffix[1:] for path in pictures[name]],
        }
        for name, plot in output.figures.items()
    ]
    legend = dict.fromkeys(mark for picture in output.pictures for mark in picture.legend.items())
    return _render(REPORT_FILE, output=output, figures=figures, tables=shown, legend=legend)


def render_columns(output: Output, tables: Tables) -> str:
    """Return the HTML of the page that explains the columns of the main tables."""
    explained = {
        name: (glossary.row, {column: glossary.explain(column) for column in tables[name][0]})
        for name, glossary in output.main_tables.items()
        if name in tables
    }
    return _render(COLUMNS_FILE, output=output, tables=explained)


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(version=version("napari-punctum"), **values)


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("punctum.study")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters.update(
        heading=heading,
        cell=cell_text,
        count_of=count_of,
        embedded=_embedded,
        code=_with_code,
        rows=lambda table: table.to_numpy(object).tolist(),
    )
    return environment


def _source(picture: Path, small_copy: bytes | None) -> Markup:
    if small_copy:
        return _embedded(small_copy, ".jpg")
    return _embedded(picture.read_bytes(), picture.suffix)


def _embedded(picture: bytes, ending: str) -> Markup:
    return Markup(f"data:{MEDIA_TYPES[ending]};base64,{b64encode(picture).decode()}")


def _with_code(meaning: str) -> Markup:
    """Show a name between backticks as code, as the manual does."""
    return Markup(re.sub("`([^`]*)`", r"<code>\1</code>", str(escape(meaning))))
