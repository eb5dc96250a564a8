import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if EXAMPLE.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_pages_examples_run_and_give_a_result(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(EXAMPLE.findall(page.read_text("utf-8"))), {})
    assert capsys.readouterr().out or any(tmp_path.iterdir())


def test_the_command_page_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "scripts" / "command_page.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"]()


def test_the_manuals_results_are_the_benchmarks_headline_rows(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    script = runpy.run_path(str(ROOT / "benchmarks" / "run.py"))
    page = script["MANUAL"].read_text("utf-8")
    assert page == script["manual_page"]()
    assert "| 7 of 54 |" in page
    assert "Target" not in page and "missed**" not in page


def test_the_lists_of_columns_are_current():
    script = runpy.run_path(str(ROOT / "docs" / "scripts" / "measure_tables.py"))
    for path in script["PAGES"]:
        assert path.read_text("utf-8") == script["page"](path), path.name
    assert "| `sensitivity` |" in script["page"](ROOT / "docs" / "formats" / "gold-tables.md")
