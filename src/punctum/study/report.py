"""The report: one self-contained page for any output."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.metadata import version

import jinja2
import pandas as pd

from punctum.base.text import cell_text
from punctum.study.output import REPORT_FILE, Output, heading

MAX_ROWS = 1000
PREVIEW_ROWS = 20
OPEN_UP_TO_ROWS = 30


def render_report(
    output: Output, tables: Mapping[str, tuple[pd.DataFrame, int]], pngs: Mapping[str, bytes]
) -> str:
    """Return the page's HTML. Each table comes as its first `MAX_ROWS` rows and its length."""
    environment = jinja2.Environment(loader=jinja2.PackageLoader("punctum.study"), autoescape=True)
    environment.filters.update(
        heading=heading, cell=cell_text, base64=lambda data: b64encode(data).decode()
    )
    shown = [
        {
            "name": name,
            "columns": head.columns,
            "rows": head[: PREVIEW_ROWS if length > MAX_ROWS else None].to_numpy(object).tolist(),
            "length": length,
            "open": length <= OPEN_UP_TO_ROWS,
        }
        for name, (head, length) in tables.items()
    ]
    return environment.get_template(REPORT_FILE).render(
        output=output, pngs=pngs, tables=shown, version=version("napari-punctum")
    )
