from mouse import press
from planted_gold import matched
from reviewed_gold import sheet_with_impostors

from punctum.panels.kit import open_panel
from punctum.spatial import corrections


def test_sizes_are_proposed_and_a_lesson_is_previewed_applied_and_undone(viewer, settle):
    image, gold = sheet_with_impostors(0, 300)
    panel = open_panel(viewer, "Gold particles")
    panel.source.use_layer(viewer.add_image(image))
    editor = panel.editor
    press(panel, "Propose")
    assert 8 < editor.settings.diameters_px(None)[0] < 11
    press(panel, "Learn from my corrections")
    assert "at least 5 corrected spots" in panel.message.text()

    found = editor.specimen.counted(0)
    false = found[~matched(gold, found, 10)].nlargest(8, "score")
    editor.edit_points(lambda table: corrections.remove(table, false["id"]))
    settle()
    before = len(editor.result.particles)
    press(panel, "Learn from my corrections")
    lost = len(editor.layers.get("learning").data)
    assert f"{lost} lost" in panel.learning.preview.text()
    assert len(editor.result.particles) == before
    press(panel, "Apply")
    assert editor.layers.get("learning") is None
    assert len(editor.result.particles) == before - lost >= len(gold)
    press(panel, "Undo learning")
    assert len(editor.result.particles) == before
