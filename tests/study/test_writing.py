import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from punctum.base.errors import Cancelled, InputError
from punctum.study.glossary import OWN_COLUMN, Glossary
from punctum.study.output import LongTable, Output, Plot
from punctum.study.style import paper_figure
from punctum.study.writing import write_figure, write_output, written_with

RECORD = "punctum-run.json"


def output_of(*names, value=1, **fields):
    return Output("Job", "Done.", {name: pd.DataFrame({"n": [value]}) for name in names}, **fields)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "lock" not in path.name)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("as it was")


def test_only_the_new_results_and_what_is_no_result_remain(tmp_path):
    kept = {"mine.csv", "b/mine.csv", "study.json", "points/a.csv", ".cache/a.jpg"}
    put(tmp_path, *kept)
    parts = {"a": output_of("sweep"), "b": output_of("sweep")}
    write_output(output_of("old", texts={"model.xml": "<a/>"}, subfolders=parts), tmp_path)
    assert {"a/sweep.csv", "a/report.html", "model.xml"} < contents(tmp_path).keys()
    write_output(Output("Another job", "", {"new": pd.DataFrame({"n": [1]})}), tmp_path)
    assert contents(tmp_path).keys() == kept | {"new.csv", "report.html", RECORD}
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize("name", ["b.csv", "report.html", "sub/c.csv", "a.csv", RECORD])
def test_a_file_that_the_user_made_or_edited_is_named_and_nothing_is_written(tmp_path, name):
    write_output(output_of("a"), tmp_path)
    put(tmp_path, name)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=name):
        write_output(output_of("a", "b", subfolders={"sub": output_of("c")}), tmp_path)
    assert contents(tmp_path) == before


def test_an_earlier_result_that_is_read_stays_and_is_still_ours(tmp_path):
    write_output(output_of("foci", "larvae"), tmp_path)
    inputs = (tmp_path / "foci.csv",)
    with pytest.raises(InputError, match=r"foci\.csv.*this run reads"):
        write_output(output_of("foci", inputs=inputs), tmp_path)
    write_output(output_of("verdict", inputs=inputs), tmp_path)
    assert {path.stem for path in tmp_path.glob("*.csv")} == {"foci", "verdict"}
    write_output(output_of("foci", value=2), tmp_path)
    assert pd.read_csv(tmp_path / "foci.csv")["n"].tolist() == [2]


def test_a_cancelled_run_leaves_the_earlier_results_whole(tmp_path):
    def cancel(fraction, text):
        if "b.csv" in text:
            raise Cancelled

    write_output(output_of("a", "old"), tmp_path)
    before = contents(tmp_path)
    with pytest.raises(Cancelled):
        write_output(output_of("a", "b", value=2), tmp_path, progress=cancel)
    assert contents(tmp_path) == before


def test_a_table_that_a_spreadsheet_holds_open_leaves_the_results_whole(tmp_path, monkeypatch):
    def replace(source, target, replace=Path.replace):
        if source == tmp_path / "b.csv":
            raise PermissionError(13, "In use", str(source))
        return replace(source, target)

    write_output(output_of("a", "b"), tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(PermissionError):
        write_output(output_of("a", "b", value=2), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("n_moves", range(8))
def test_a_run_killed_at_any_move_mixes_nothing_and_blocks_nothing(tmp_path, monkeypatch, n_moves):
    out, killed, states = tmp_path / "out", tmp_path / "killed", []

    def replace(source, target, replace=Path.replace):
        if out in (source.parent, target.parent):
            states.append(contents(out))
        return replace(source, target)

    write_output(output_of("a", "old", key="old"), out)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        write_output(output_of("a", "new", value=2, key="new"), out)
    for name, content in states[n_moves].items():
        (killed / name).parent.mkdir(parents=True, exist_ok=True)
        (killed / name).write_bytes(content)
    assert len({path.read_text() for path in killed.glob("*.csv")}) <= 1
    assert written_with(killed, "new") is None
    write_output(output_of("a"), killed)
    assert contents(killed).keys() == {"a.csv", "report.html", RECORD}


@pytest.mark.parametrize(
    ("job", "listed", "unlisted"),
    [
        ("Gold particles study", "images.csv", ["particles.csv", "clusters.csv"]),
        ("Receptors per cell", "mixture.pdf", ["tables.xlsx"]),
        ("VEGF simulation", "species.csv", ["model.xml", "scenario-as-run.json", "sweep/a.csv"]),
    ],
)
def test_what_a_format_1_record_omits_is_ours_too(tmp_path, job, listed, unlisted):
    put(tmp_path, listed, *unlisted, "mine.csv")
    for folder, name in ((tmp_path, listed), (tmp_path / "sweep", "a.csv")):
        if folder.exists():
            record = {"punctum": "0.1.0", "files": [name], "files_by_job": {job: [name]}}
            (folder / RECORD).write_text(json.dumps(record))
    write_output(output_of("particles"), tmp_path)
    assert contents(tmp_path).keys() == {"mine.csv", "particles.csv", "report.html", RECORD}


def test_a_record_cannot_give_away_a_study_or_another_folder(tmp_path):
    names = ["study.json", "points/a.csv", "../beside.csv"]
    put(tmp_path / "out", *names)
    (tmp_path / "out" / RECORD).write_text(json.dumps({"punctum": "0.1.0", "files": names}))
    write_output(output_of("a"), tmp_path / "out")
    assert all((tmp_path / "out" / name).exists() for name in names)


def test_a_long_table_is_written_from_parts_with_differing_columns(tmp_path):
    parts = [pd.DataFrame({"n": range(700)}), pd.DataFrame({"name": "=A1", "n": range(700, 1400)})]
    write_output(output_of(long_tables={"long": LongTable(["n", "name"], lambda: parts)}), tmp_path)
    table = pd.read_csv(tmp_path / "long.csv")
    assert table["n"].tolist() == list(range(1400))
    assert table["name"].fillna("").tolist() == [""] * 700 + ["'=A1"] * 700
    assert "first 20 of 1,400 rows" in (tmp_path / "report.html").read_text()


def test_the_report_names_the_problems_and_keeps_text_as_text(tmp_path):
    tables, parts = {"a": pd.DataFrame({"<b>": ["<script>"]})}, {"s": output_of(problems=("Why",))}
    write_output(Output("<i>", "<u>Done", tables, problems=("<s>",), subfolders=parts), tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert not any(tag in page for tag in ("<script>", "<b>", "<i>", "<u>", "<s>"))
    assert page.index("Done") < page.index("Some results are missing") < page.index("Why")


def test_results_are_known_by_their_key_while_they_are_whole_and_unchanged(tmp_path):
    assert written_with(tmp_path, "k") is None
    write_output(output_of("a", key="k", notes=("A note.",), problems=("Why.",)), tmp_path)
    assert written_with(tmp_path, "k") == output_of(key="k", notes=("A note.",), problems=("Why.",))
    assert written_with(tmp_path, "other") is None
    script = (
        "import sys, pathlib; from punctum.study.writing import written_with;"
        "assert written_with(pathlib.Path(), 'k') and 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    (tmp_path / "a.csv").write_text("n\n2\n")
    assert written_with(tmp_path, "k") is None


def line_plot(**fields):
    data = pd.DataFrame({"day": [0, 1], "pM": [2.0, 3.0]})

    def draw(figure):
        figure.subplots().set(xlabel="Density")

    return Plot("A title", "A caption.", draw, lambda: data, **fields)


def test_a_figure_has_a_columns_width_at_300_dpi_editable_text_and_its_data(tmp_path):
    paths = [tmp_path / f"a.{kind}" for kind in ("png", "svg", "pdf")]
    write_figure(line_plot(), *paths)
    with Image.open(paths[0]) as picture:
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.1)
        assert picture.width / 300 * 25.4 == pytest.approx(85, abs=0.1)
    assert ">Density</text>" in paths[1].read_text("utf-8")
    assert b"/FontFile2" in paths[2].read_bytes()
    assert pd.read_csv(tmp_path / "a.csv")["pM"].tolist() == [2, 3]
    first = contents(tmp_path)
    write_figure(line_plot(), *paths)
    assert contents(tmp_path) == first


@pytest.mark.filterwarnings("error:Glyph")
def test_a_letter_that_the_font_lacks_is_taken_from_another():
    letter = "\N{CIRCLED LATIN CAPITAL LETTER A}"  # matplotlib ships it in STIX alone.
    figure = paper_figure(lambda figure: figure.suptitle(f"Group {letter}"))
    figure.draw_without_rendering()
    assert len(figure.texts[0].get_fontfamily()) == 2


def test_the_top_holds_the_main_tables_and_the_report_folds_the_rest(tmp_path):
    tables = {
        "main": pd.DataFrame({"area_nm2": [1], "mine": [2]}),
        "other": pd.DataFrame({"n": [1]}),
    }
    output = Output(
        "Job",
        "The answer.",
        tables,
        {"check": line_plot(folded=True), "lead": line_plot()},
        methods="How.",
        notes=("A limit.",),
        main_tables={"main": Glossary("cell", {"area": "Its `size`"})},
    )
    write_output(output, tmp_path)
    figures = {f"figures/{name}" for name in ("lead.png", "lead.svg", "lead.csv")}
    figures |= {"figures/check.svg", "figures/check.csv"}
    top = {"main.csv", "report.html", "columns.html", RECORD}
    assert contents(tmp_path).keys() == top | figures | {"details/other.csv"}
    page = (tmp_path / "report.html").read_text("utf-8")
    order = ["The answer.", "Figure 1. A title.", "A limit.", "How.", "<details>", "Figure S1."]
    assert sorted(order, key=page.index) == order
    columns = (tmp_path / "columns.html").read_text("utf-8")
    assert "<td>Its <code>size</code></td><td>nm²</td>" in columns and OWN_COLUMN in columns
