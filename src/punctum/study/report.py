"""The report: one self-contained page for any job's output."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.metadata import version

import jinja2

from punctum.base.text import cell_text
from punctum.study.output import Output, heading

MAX_ROWS = 1000
PREVIEW_ROWS = 20
OPEN_UP_TO_ROWS = 30


def render_report(output: Output, pngs: Mapping[str, bytes]) -> str:
    """Return the page's HTML, with the figures in ``pngs`` embedded."""
    environment = jinja2.Environment(loader=jinja2.PackageLoader("punctum.study"), autoescape=True)
    environment.filters.update(
        heading=heading, cell=cell_text, base64=lambda data: b64encode(data).decode()
    )
    tables = [
        {
            "name": name,
            "columns": table.columns,
            "rows": table.head(MAX_ROWS if len(table) <= MAX_ROWS else PREVIEW_ROWS)
            .astype(object)
            .to_numpy()
            .tolist(),
            "length": len(table),
            "open": len(table) <= OPEN_UP_TO_ROWS,
        }
        for name, table in output.tables.items()
    ]
    return environment.get_template("report.html").render(
        output=output, pngs=pngs, tables=tables, version=version("napari-punctum")
    )
