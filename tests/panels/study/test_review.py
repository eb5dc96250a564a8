import numpy as np
import pandas as pd
import pytest
import tifffile
from mouse import canvas, click, key, move, on_screen, press, type_into
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from punctum.io.regions import read_rois
from punctum.panels.kit import dialogs, open_panel

NAMES = ["KO/m3/c", "KO/m4/d", "WT/m1/a", "WT/m2/b"]
SYNAPSE, BACKGROUND = [(20, 20), (20, 120), (120, 20)], [(190, 190), (190, 90), (90, 190)]


@pytest.fixture
def panel(viewer, tmp_path, settle):
    for index, name in enumerate(NAMES):
        (tmp_path / name).parent.mkdir(parents=True)
        tifffile.imwrite(tmp_path / f"{name}.tif", np.full((220, 220), 99 + index, np.uint8))
        places = [(30 + 8 * step, 40, 6) for step in range(3 + index)] + [
            (170, 170, 6),
            (50, 60, 12),
        ]
        table = pd.DataFrame(places, columns=["y", "x", "diameter_nm"])
        table.assign(source="added").to_csv(tmp_path / f"{name}.csv", index=False)
    panel = open_panel(viewer, "Study")

    panel.open_folder(tmp_path)
    settle()
    panel.imports.edit(pixel_size=1.0, check_points=False)
    settle()
    return panel


def outline(viewer, editor, corners, settle):
    layer = editor.regions.layer
    for corner in corners:
        move(canvas(viewer), on_screen(viewer, layer, corner), Qt.MouseButton.NoButton)
        click(viewer, layer, corner)
    QTest.mouseDClick(
        canvas(viewer), Qt.MouseButton.LeftButton, pos=on_screen(viewer, layer, corner)
    )
    settle()


def test_a_blind_review_by_keys_gives_net_density_by_animal(
    viewer, panel, settle, monkeypatch, tmp_path_factory
):
    review, editor = panel.review, panel.review.editor
    type_into(panel.forms["gold"][0].controls["labels"].native, "AMPAR 6 nm, NMDAR 12 nm")
    editor.outliner.wanted = ["synapse", "background"]
    review.blind.click()
    settle()
    assert sorted(review.sheet.names) == [f"{name}.tif" for name in NAMES] != review.sheet.names
    assert list(review.sheet.view.table) == ["image", "particles", "state"]
    for _ in range(2):
        key(viewer, "O")  # This changes nothing where drawing has started by itself.
        shown = " ".join([*review.sheet.view.table["image"], *(x.name for x in viewer.layers)])
        assert "KO" not in shown and "WT" not in shown
        outline(viewer, editor, SYNAPSE, settle)
        outline(viewer, editor, BACKGROUND, settle)
        assert [region.name for region in editor.specimen.named_regions] == [
            "synapse",
            "background",
        ]
        review._clicked_at.clear()
        key(viewer, "G")
        settle()
    table = review.sheet.view.table
    assert table["state"].tolist() == ["reviewed", "reviewed", "detected", "detected"]
    assert (
        table["outlines"].tolist() == ["synapse, background"] * 2 + ["no synapse or background"] * 2
    )

    key(viewer, "Left")
    settle()
    path = tmp_path_factory.mktemp("rois") / "set.zip"
    monkeypatch.setattr(dialogs, "save_file", lambda *_: path)
    press(panel, "To ImageJ…")
    back = read_rois(path)
    assert back.region_names == ["synapse", "background"]
    assert set(back.point_classes) == {"AMPAR 6 nm", "NMDAR 12 nm"}

    seen = sorted(review.sheet.names[:2])
    press(panel, "Make report")
    output = panel.results.output
    assert not review.blind.isChecked()
    animals = output.tables["animals"].query("label == 'AMPAR 6 nm'")
    by_hand = [(2 + NAMES.index(name[:-4])) / 0.005 for name in seen]
    assert animals["net_density_per_um2"].tolist() == pytest.approx(by_hand, rel=0.05)
    assert "2 of the images were reviewed blind" in output.methods
