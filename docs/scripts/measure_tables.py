"""Write the manual's lists of columns from the glossaries that the reports use.

A page asks for one with `<!-- columns of MODULE.NAME -->`, a blank line and `<!-- end -->`.
"""

import pkgutil
import re
from pathlib import Path

PAGES = sorted((Path(__file__).parents[1] / "formats").glob("*.md"))
LIST = re.compile(r"(<!-- columns of (\S+) -->)\n.*?(<!-- end -->)", re.DOTALL)


def columns(asked: re.Match[str]) -> str:
    glossary = pkgutil.resolve_name(f"punctum.study.{asked[2]}")
    rows = [f"| `{name}` | {meaning} |" for name, meaning in glossary.columns.items()]
    table = "\n".join(["| Column | Value |", "|---|---|", *rows])
    return "\n\n".join([asked[1], f"A row for each {glossary.row}.", table, asked[3]])


def page(path: Path) -> str:
    return LIST.sub(columns, path.read_text("utf-8"))


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(page(path), "utf-8")
