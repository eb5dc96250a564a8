"""napari's own Open and drag-and-drop, and its scale bar."""

import mrcfile
import numpy as np
import pytest
import tifffile
from app_model.types._constants import OperatingSystem
from mouse import CTRL, LEFT, NO_KEY, canvas, key, on_screen, press, type_into
from napari.layers import Points
from napari.utils.notifications import notification_manager
from npe2 import PluginManager
from pylibCZIrw import czi
from qtpy.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from qtpy.QtGui import QDragEnterEvent, QDropEvent
from qtpy.QtWidgets import QApplication

from punctum.gold.micrographs import simulate_micrograph
from punctum.panels.kit import dialogs, open_panel
from punctum.panels.reader import get_reader
from punctum.spatial import corrections
from punctum.study.fish.sample import sample_larva

MADE = simulate_micrograph((200, 240), 10, 1, n_particles=20, touching=0, strip=False)


def drop(viewer, *paths):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    for kind, place in ((QDragEnterEvent, QPoint(9, 9)), (QDropEvent, QPointF(9, 9))):
        event = kind(place, Qt.DropAction.CopyAction, dropped, LEFT, NO_KEY)
        QApplication.sendEvent(canvas(viewer), event)
    QApplication.processEvents()


def docked(viewer, name):
    (panel,) = (x for title, x in viewer.window.dock_widgets.items() if title.startswith(name))
    return panel


def unit(viewer):
    return str(viewer.layers.extent.units[-1])


@pytest.mark.parametrize("name", ["a.tif", "a.png", "Points.csv"])
def test_other_readers_keep_their_files(name):
    plugins = PluginManager.instance()
    plugins.discover()
    assert [reader.plugin_name for reader in plugins.iter_compatible_readers([name])] == ["napari"]


def test_channels_become_layers_with_their_scale(data_dir):
    path = str(data_dir / "vendor/cluster.nd2")
    (data, first, _), (_, second, _) = get_reader(path)(path)
    assert (data.shape, second["name"]) == ((3, 10, 31, 38), "cluster.nd2 FM 4-64/2% CHAPS")
    assert first["scale"] == pytest.approx([1, 500, 167.809, 167.809])
    assert first["units"] == ["pixel", "nm", "nm", "nm"]


def test_a_stack_then_its_flipped_marks(viewer, settle, tmp_path, monkeypatch):
    stack = np.stack([MADE.image[::-1, ::-1], MADE.image[:, ::-1], MADE.image]).astype("float32")
    mrcfile.write(tmp_path / "tilts.mrc", stack, voxel_size=5)
    drop(viewer, tmp_path / "tilts.mrc")
    settle()
    panel = docked(viewer, "Gold particles")
    assert "stack of 3 planes" in panel.message.text()
    viewer.dims.set_current_step(0, 2)
    panel.source.use_layer(viewer.layers[0])
    assert panel.editor.specimen.image_paths == {"image": tmp_path / "tilts.mrc/#3"}
    assert panel.editor.specimen.pixel_size_nm == pytest.approx(0.5)

    asked = []
    monkeypatch.setattr(dialogs, "confirm", lambda _, question: asked.append(question) or True)
    MADE.points[["x", "y"]].assign(y=199 - MADE.points["y"]).to_csv(tmp_path / "marks.csv")
    drop(viewer, tmp_path / "marks.csv")
    settle()
    assert "flipped top to bottom" in asked[0]
    np.testing.assert_allclose(panel.editor.specimen.points[["y", "x"]], MADE.points[["y", "x"]])
    assert unit(viewer) == "nanometer"


def test_the_scale_bar_follows_the_image_on_view_and_nothing_moves(viewer, settle, tmp_path):
    scale = {"resolution": (0.5, 0.5), "metadata": {"unit": "nm"}}
    tifffile.imwrite(tmp_path / "a.tif", MADE.image, imagej=True, **scale)
    panel = open_panel(viewer, "Gold particles")
    earlier = len(notification_manager.records)
    own = viewer.add_layer(Points([[50, 60]]))
    drop(viewer, tmp_path / "a.tif")
    settle()
    image = viewer.layers["a"]
    assert (unit(viewer), image.scale.tolist(), own.scale.tolist()) == ("nanometer", [2, 2], [2, 2])
    before = on_screen(viewer, image, (20, 30))
    type_into(panel.scale.value, "7")
    assert image.data_to_world((1, 1)) == pytest.approx((7, 7))
    assert on_screen(viewer, image, (20, 30)) == before

    tifffile.imwrite(tmp_path / "unknown.tif", MADE.image[::-1])
    drop(viewer, tmp_path / "unknown.tif")
    settle()
    assert (panel.editor.specimen.pixel_size_nm, unit(viewer)) == (None, "pixel")
    panel.source.use_layer(image)
    assert (unit(viewer), image.scale[0]) == ("nanometer", pytest.approx(7))
    assert not [note for note in notification_manager.records[earlier:] if "units" in note.message]


def test_folders_and_flow_files_find_their_panels(viewer, settle, tmp_path, data_dir):
    for group in ("control", "drug"):
        (tmp_path / "fish" / group).mkdir(parents=True)
        for word in ("bf", "gfp"):
            tifffile.imwrite(tmp_path / "fish" / group / f"a_{word}.tif", MADE.image)
    assert viewer.open(tmp_path / "fish", plugin="napari-punctum") == []
    QApplication.processEvents()
    settle()
    study = docked(viewer, "Study").workspace.study
    assert (study.kind, [s.group for s in study.specimens]) == ("fish", ["control", "drug"])

    assert viewer.open(data_dir / "cases/fcs/plain.fcs", plugin=None) == []
    QApplication.processEvents()
    settle()
    assert [tube.name for tube in docked(viewer, "Receptors").session.study.specimens] == [
        "plain.fcs"
    ]


def test_on_a_mac_cmd_z_undoes(viewer, settle, monkeypatch):
    monkeypatch.setattr("app_model.types._constants._CURRENT", OperatingSystem.MACOS)
    viewer.add_image(MADE.image)
    editor = open_panel(viewer, "Gold particles").editor
    settle()
    editor.edit_points(lambda table: corrections.add(table, [[5.0, 5.0]]))
    settle()
    viewer.layers.selection.active = editor.layers.get("points")
    assert {"Meta+Z", "Shift+Meta+Z"} <= set(map(str, viewer.layers.selection.active.keymap))
    key(viewer, "Z", CTRL)  # Qt reports a Mac's Cmd as Control.
    assert len(editor.specimen.points) == 0


def write_larva(path, pixel_size_m):
    larva = sample_larva()
    planes = {"T PMT": larva.brightfield, "EGFP": larva.fluorescence}
    scale = {"scale_x": pixel_size_m, "scale_y": pixel_size_m}
    with czi.create_czi(str(path)) as file:
        for number, plane in enumerate(planes.values()):
            file.write(plane.astype("uint16")[..., None], plane={"C": number})
        file.write_metadata(channel_names=dict(enumerate(planes)), **scale)
    return path


def open_each(viewer, settle, *paths):
    for path in paths:
        viewer.open(path, plugin="napari-punctum")
        QApplication.processEvents()
        settle()


def chosen(panel):
    return [choice.currentText() for choice in panel.source.choices.values()]


def test_a_second_larva_puts_the_first_away_with_its_corrections(viewer, settle, tmp_path):
    open_each(viewer, settle, write_larva(tmp_path / "a.czi", 3e-6))
    panel = docked(viewer, "Fish metastases")
    press(panel, "Detect")
    press(panel, "Flip belly")
    press(panel, "Detect")
    settle()
    first, result = panel.editor.specimen, panel.results.output.tables["foci"]
    open_each(viewer, settle, write_larva(tmp_path / "b.czi", 4e-6))
    assert (panel.results.output, panel.source.pixel_size.text()) == (None, "4")
    assert [layer.name[0] for layer in viewer.layers] == list("aabb")

    panel.source.pixel_size.setText("5")
    panel.source.pixel_size.setModified(True)
    panel.source.pixel_size.editingFinished.emit()
    panel.detect()  # Before the layers have been read.
    settle()
    assert (panel.editor.specimen.pixel_size_nm, panel.editor.has_count) == (5000, True)
    panel.editor.show(panel.editor.open_images[0])
    settle()
    assert first.has_hand_work
    assert panel.editor.specimen == first
    assert panel.results.output.tables["foci"].equals(result)
    assert (chosen(panel), panel.source.pixel_size.text()) == (["a.czi T PMT", "a.czi EGFP"], "3")


def test_a_stack_puts_a_micrograph_away_with_its_points(viewer, settle):
    image = viewer.add_image(MADE.image)
    panel = open_panel(viewer, "Gold particles")
    settle()
    panel.editor.edit_points(lambda table: corrections.add(table, [[5.0, 5.0]]))
    settle()
    viewer.add_image(np.stack([MADE.image] * 2))
    settle()
    assert (panel.editor.opened, panel.results.view.output, len(viewer.layers)) == (None, None, 2)
    panel.source.use_layer(image)
    assert len(panel.editor.specimen.points) == 1


def test_the_fish_panel_turns_to_the_newest_file(viewer, settle, data_dir):
    open_each(viewer, settle, data_dir / "vendor/cluster.nd2")
    panel = docked(viewer, "Fish metastases")
    assert (panel.source.pixel_size.text(), panel.source.pixel_size.isEnabled()) == (
        "0.167809",
        True,
    )
    open_each(viewer, settle, data_dir / "vendor/RGB-multichannel.czi")
    assert chosen(panel) == ["RGB-multichannel.czi Bright", "none"]
    assert panel.source.pixel_size.text() == "2.95849"


def test_stacks_share_the_scale_bar_and_the_sliders(viewer, settle, data_dir):
    earlier = len(notification_manager.records)
    names = ["xyz__multiple_images.czi", "wavelength_sweep.lif"]
    open_each(viewer, settle, *(data_dir / "vendor" / name for name in names))
    assert (unit(viewer), viewer.dims.nsteps[0]) == ("nanometer", 20)
    viewer.dims.set_current_step(0, 19)
    open_each(viewer, settle, data_dir / "vendor/cluster.nd2")
    assert (unit(viewer), viewer.dims.nsteps[:2]) == ("nanometer", (3, 20))
    assert viewer.layers[-1].scale[-1] == pytest.approx(167.809)
    assert viewer.dims.point[1] <= 9
    assert not [note for note in notification_manager.records[earlier:] if "units" in note.message]


def test_a_czi_of_a_larva_opens_with_its_channels_in_their_roles(viewer, settle, tmp_path):
    write_larva(tmp_path / "a.czi", 4e-6)
    drop(viewer, tmp_path / "a.czi")
    settle()
    panel = docked(viewer, "Fish metastases")
    panel.source.use_layers()
    settle()
    larva = panel.source._editor.specimen
    assert larva.pixel_size_nm == pytest.approx(4000)
    assert larva.image_paths == dict.fromkeys(["brightfield", "fluorescence"], tmp_path / "a.czi")
    assert unit(viewer) == "nanometer"
