"""Run the benchmarks and print each figure beside its target.

    python benchmarks/run.py [--page] [NAME ...]

``--page`` also rewrites those benchmarks' sections of results.md. The manual's
docs/performance.md is then made afresh from the headline rows there, which are in bold.
"""

import argparse
import importlib
import re
import subprocess
import sys
from pathlib import Path

from harness import Row

HERE = Path(__file__).parent
RESULTS = HERE / "results.md"
MANUAL = HERE.parent / "docs" / "performance.md"
END_OF_PREFACE = "<!-- written by benchmarks/run.py from here on -->\n"
MISSED = " **missed**"


def number(value: float, unit: str) -> str:
    text = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return text + (unit if unit in ("x", "%", "") else f" {unit}")


def table_line(row: Row) -> str:
    bounds = (("≥", row.at_least), ("≤", row.at_most))
    target = ", ".join(f"{sign} {number(b, row.unit)}" for sign, b in bounds if b is not None)
    value = number(row.value, row.unit) + ("" if row.met else MISSED)
    what = f"**{row.what}**" if row.headline else row.what
    return f"| {what} | {value} | {target} | {row.method} |"


def manual_page() -> str:
    """Return the manual's page: its preface, and the headline rows without their targets."""
    lines = [MANUAL.read_text("utf-8").partition(END_OF_PREFACE)[0] + END_OF_PREFACE.strip()]
    for section in RESULTS.read_text("utf-8").split("\n## ")[1:]:
        rows = re.findall(r"^\| \*\*(.+?)\*\* \| (.*?) \| .*? \| (.*) \|$", section, re.MULTILINE)
        if rows:
            title = section.partition("\n")[0]
            lines += ["", f"## {title}", "", "| Measure | Result | Method |", "|---|---|---|"]
        for what, value, method in rows:
            lines.append(f"| {what} | {value.removesuffix(MISSED)} | {method} |")
    return "\n".join(lines) + "\n"


def run_one(name: str, update_page: bool) -> None:
    module = importlib.import_module(f"bench_{name}")
    title = module.__doc__.splitlines()[0].rstrip(".")
    lines = [f"## {title}", "", "| Measure | Result | Target | Method |", "|---|---|---|---|"]
    print("\n" + "\n".join(lines), flush=True)
    for row in module.measure():
        lines.append(table_line(row))
        print(lines[-1], flush=True)
    if update_page:
        start, end = f"<!-- {name} -->", f"<!-- end of {name} -->"
        section = "\n".join([start, *lines, "", end])
        page, replaced = re.subn(
            f"{start}.*{end}", lambda _: section, RESULTS.read_text("utf-8"), flags=re.DOTALL
        )
        RESULTS.write_text(page if replaced else f"{page}\n{section}\n", "utf-8")
        MANUAL.write_text(manual_page(), "utf-8")


def main() -> int:
    available = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(available))
    parser.add_argument("--page", action="store_true")
    arguments = parser.parse_args()
    if len(arguments.names) == 1:
        run_one(arguments.names[0], arguments.page)
        return 0
    # A process each, so that one benchmark's imports and memory do not colour the next.
    command = [sys.executable, __file__, *(["--page"] if arguments.page else [])]
    return max(subprocess.call([*command, name]) for name in arguments.names or available)


if __name__ == "__main__":
    sys.exit(main())
