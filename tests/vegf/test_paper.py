import runpy
from pathlib import Path

import pandas as pd
import pytest

from punctum.study.vegf.text import PAPER_MISSES, PAPER_RESULTS


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(Path(__file__).parents[2] / "docs" / "scripts" / "vegf_paper.py"))


def test_the_page_is_up_to_date(script):
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()


def test_reports_give_the_misses_that_the_page_counts(script):
    numbers = [n for section in script["SECTIONS"].values() for n in section()]
    assert (sum(n.is_missed for n in numbers), len(numbers)) == (PAPER_MISSES, PAPER_RESULTS)


def test_every_number_of_the_paper_is_on_the_page(script, data_dir):
    numbers = [n for section in script["SECTIONS"].values() for n in section()]
    listed = pd.read_csv(data_dir / "vegf" / "paper.csv")
    roles = listed["role"].str.split().str[0].replace("compared", "prediction")
    expected = sorted(zip(listed["paper"], roles, listed["prototype"], strict=True))
    found = sorted((float(n.paper), n.role, n.ours) for n in numbers)
    assert [row[:2] for row in found] == [row[:2] for row in expected]
    assert [row[2] for row in found] == pytest.approx([row[2] for row in expected], rel=1e-3)
