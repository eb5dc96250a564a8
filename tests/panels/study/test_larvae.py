"""A study of real xenografts, whose rows depend on one another."""

import shutil

import mouse
import numpy as np
from qtpy.QtCore import QPoint

from punctum.panels.kit import open_panel
from punctum.panels.kit.export_view.scene import usual_layers, view_of
from punctum.study.view.description import Dots
from punctum.study.view.pixels import blended


def test_the_table_the_view_and_the_report_agree(viewer, settle, data_dir, tmp_path):
    names = ["a/13 - 0h", "a/13 - 72h", "b/14 - 72h", "b/13 - 0h"]
    for name in names:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        for word in ("bn", "gfp"):
            own = f"{name} {word}.tif"
            shutil.copy(data_dir / "xenografts" / own.partition("/")[2], tmp_path / "in" / own)
    panel = open_panel(viewer, "Study")
    panel.kind.setCurrentText("Fish metastases")
    panel.open_folder(tmp_path / "in")
    settle()
    mouse.press(panel, "Detect all")
    review, sheet = panel.review, panel.review.sheet

    def column(heading):
        return sheet.view.table.set_index("image")[heading]

    def show(name):
        review.show_image(name)
        settle()
        return review.editor

    assert list(column("state")[["a/13 - 0h", "b/13 - 0h"]]) == ["not counted"] * 2
    assert "a/13 - 0h, b/13 - 0h: These files are identical" in sheet.note.text()
    for name in ("b/13 - 0h", "a/13 - 72h"):
        areas, before = column("tumour"), show(name).threshold().level
        review.mark("excluded")
        settle()
    editor = show("b/14 - 72h")
    level, area = editor.threshold().level, column("tumour")["b/14 - 72h"]
    assert sheet.note.text().startswith(f"The threshold moved from {before:,.0f} to {level:,.0f}")
    assert areas["b/14 - 72h"] != area == f"{(editor.objects_layer.layer.data > 0).sum():,} px²"

    overlays = view_of(viewer, usual_layers(viewer), True, 85).overlays
    rings = {own.name: (len(own.yx), own.is_drawn) for own in overlays if isinstance(own, Dots)}
    spread = len(editor.larva.foci)
    assert rings == {
        "Metastasis": (spread, True),
        "Focus in the injection region": (len(editor.larva.all_foci) - spread, False),
    }

    viewer.window.resize(1366, 600)
    mouse.press(panel, "Make report")
    for row in panel.results.output.tables["larvae"].itertuples():
        assert column("tumour")[row.image] == f"{row.tumour_area_px2:,.0f} px²"
    answer, window = panel.results.summary, panel.scroll_area.viewport()
    assert panel.results.height() > window.height()
    assert 0 <= answer.mapTo(window, QPoint(0, 0)).y() <= window.height() - answer.height()

    mouse.press(panel, "Show pooled")
    view = view_of(viewer, usual_layers(viewer), True, 180)
    picture, tops = blended(view.planes, view.field, 1), editor.pooled.layers.get("heatmap 1")
    seen = editor.pooled.groups[1].larvae["seen_to"].item()
    y, x = np.add(tops.translate, (100, 500 * seen)).astype(int)
    assert picture[y - 3, x - 10].max() < 240 and picture[y - 3, x + 10].min() == 255
