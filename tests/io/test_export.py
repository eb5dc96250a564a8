import openpyxl
import pandas as pd
import pytest

from punctum.io.export import replacing, unguard_formulas, write_table

TEXTS = ["=1+1", "-dox", "'=quoted", "@home", "plain", "it's"]


def test_text_stays_text_in_both_formats_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"=name": TEXTS, "value": -1.5})
    for ending in ("csv", "xlsx"):
        write_table(table, tmp_path / f"t.{ending}")
    written = pd.read_csv(tmp_path / "t.csv")
    assert not any(text[0] in "=+-@" for text in [written.columns[0], *written.iloc[:, 0]])
    assert unguard_formulas(written).to_dict("list") == table.to_dict("list")
    names, values = openpyxl.load_workbook(tmp_path / "t.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in names] == [(t, "s") for t in ["=name", *TEXTS]]
    assert values[1].value == -1.5


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("old")
    with pytest.raises(OSError, match=r"kept\.csv"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("kept.csv", "old")]
