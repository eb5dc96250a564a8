"""Write the manual's lists of columns from the measures' own declarations."""

import re
from pathlib import Path

from punctum.study.fish import measures as fish
from punctum.study.gold import measures as gold

FORMATS = Path(__file__).parents[1] / "formats"
PAGES = {
    FORMATS / "gold-tables.md": gold.MEASURES,
    FORMATS / "fish.md": (*fish.MEASURES, *fish.BETWEEN_ROWS),
}
SCALES = {"linear": "on a linear scale", "log": "on a log scale", "share": "as a share", None: ""}
LIST = re.compile(r"(?<=<!-- measures -->\n\n).*?(?=\n\n<!-- end -->)", re.DOTALL)


def page(path: Path) -> str:
    rows = ["| Column | Value | Groups are compared |", "|---|---|---|"]
    for measure in PAGES[path]:
        scale = SCALES[measure.compared]
        rows.append(f"| `{measure.column(True)}` | {measure.meaning} | {scale} |")
    return LIST.sub(lambda _: "\n".join(rows), path.read_text("utf-8"))


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(page(path), "utf-8")
