from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from punctum.io.export import replacing, unguard_formulas, write_table, write_text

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


@pytest.mark.parametrize(("text", "start"), [("plain", b"name"), ("µm³", b"\xef\xbb\xbfname")])
def test_a_csv_has_a_byte_order_mark_only_if_excel_needs_one(tmp_path, text, start):
    write_table(pd.DataFrame({"name": [text]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == start + f"\n{text}\n".encode()


def test_infinity_is_not_an_empty_cell(tmp_path):
    write_table(pd.DataFrame({"ratio": [1.5, float("inf")]}), tmp_path / "t.xlsx")
    assert pd.read_excel(tmp_path / "t.xlsx")["ratio"].tolist() == [1.5, float("inf")]


def test_saving_waits_for_a_file_that_is_briefly_held(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")] * 2, Path.replace

    def as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    write_text("new", tmp_path / "study.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_rows_are_written_exactly_as_pandas_writes_them(tmp_path):
    rng = np.random.default_rng(0)
    floats = [0.0, -0.0, np.nan, np.inf, 1e16, 1e-5, 0.1, 3.0, 123456789012345678.0]
    words = ["plain", "a,b", 'say "µ"', "two\nlines", " spaced ", "", "nan", None]
    kinds = [
        pd.Series(np.r_[floats, rng.normal(size=50) * 10.0 ** rng.integers(-20, 20, 50)]),
        pd.Series(floats, dtype="float32"),
        pd.Series([1, -2, 2**62]),
        pd.Series([1, 200], dtype="uint8"),
        pd.Series([True, False]),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([0.1, None], dtype="Float64"),
        pd.Series([True, None], dtype="boolean"),
        pd.Series(words, dtype="str"),
        pd.Series(words, dtype="category"),
        pd.Series([1, 2], dtype="category"),
        pd.Series([1, 1.0, True, np.float64(0.1), "a,b", None, np.nan, pd.NA], dtype=object),
        pd.Series(pd.to_datetime(["2020-01-02", None])),
    ]
    table = pd.DataFrame(
        {
            f"c{n}": kind.sample(300, replace=True, random_state=n, ignore_index=True)
            for n, kind in enumerate(kinds)
        }
    )
    for part in (table, table[:0], table[["c0"]], table[["c8"]]):
        write_table(part, tmp_path / "t.csv")
        expected = part.to_csv(index=False, lineterminator="\n")
        assert (tmp_path / "t.csv").read_text("utf-8-sig") == expected
