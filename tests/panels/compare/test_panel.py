import numpy as np
import pytest
from qtpy.QtWidgets import QPushButton

from punctum import fish
from punctum.fish import Hotspot, Pattern, PatternSettings
from punctum.fish.comparison import measures
from punctum.panels.compare import inputs
from punctum.panels.kit import open_panel

PATTERNS = {"a": Pattern(), "b": Pattern([Hotspot(100, 300)]), "c": Pattern()}
GROUPS = {name: p.with_larvae(10).simulate(n) for n, (name, p) in enumerate(PATTERNS.items())}


@pytest.fixture
def click(settle):
    def press(panel, text):
        panel.findChild(QPushButton, text).click()
        settle()

    return press


@pytest.fixture
def panel(viewer, monkeypatch):
    monkeypatch.setattr(measures, "N_SITES", 16)
    panel = open_panel(viewer, "Compare groups")
    panel.form.edit(n_permutations=99)
    return panel


def emd_of(panel):
    return panel.results.output.tables["measures"].query("measure == 'emd'")["value"].iloc[0]


def test_the_sample_its_layers_and_the_reference_point(viewer, panel, click):
    click(panel, "Compare")
    assert "no points to compare" in panel.message.text()
    click(panel, "Try the sample")
    assert "spread differently" in panel.results.summary.text()
    result, layers = panel.analysis.pairs[0], list(viewer.layers)
    assert np.allclose(panel.layers.get("Difference map").data, np.nan_to_num(result.map.image))
    assert len(panel.layers.get("Areas that differ").data) > 0
    assert (
        panel.layers.get("Hotspots").features["size"].tolist()
        == result.hotspots.table["size"].tolist()
    )

    click(panel, "Place reference point")
    viewer.layers.selection.active.add([100, 10])
    assert panel.results.out_of_date
    assert panel.layers.get("Reference point").data.tolist() == [[100, 10]]
    click(panel, "Compare")
    assert panel.analysis.pairs[0].peaks.reference == (100, 10)
    assert not panel.results.out_of_date
    assert list(viewer.layers) == layers

    viewer.layers.clear()
    click(panel, "Compare")
    assert len(viewer.layers) == len(layers)
    assert not panel.message.text()


def test_a_simulation_after_a_larva_is_framed_and_alone(viewer, panel, click, settle):
    panel.try_sample()
    click(panel, "Try the sample")
    assert not panel.message.text()
    a, b = panel.analysis.pairs[0].pair.names
    assert f"blue is denser in {a} and red in {b}" in panel.legend.text()
    zoom = viewer.scene.camera.zoom
    click(open_panel(viewer, "Fish metastases"), "Try the sample")
    click(open_panel(viewer, "Pattern simulator"), "Simulate")
    assert not panel.layers.get("Difference map").visible
    assert viewer.scene.camera.zoom == pytest.approx(zoom, rel=0.2)
    click(panel, "Compare")
    assert panel.layers.get("Difference map").visible


def test_layers_as_groups_go_out_of_date_when_edited(viewer, panel, click, settle, tmp_path):
    for name, foci in GROUPS.items():
        viewer.add_points(foci[["y", "x"]].to_numpy(), name=name, features=foci[["fish"]])
    panel.inputs.origin.setCurrentText(inputs.LAYERS)
    click(panel, "Compare")
    assert emd_of(panel) == pytest.approx(
        fish.compare(GROUPS["a"], GROUPS["b"], 1).table["value"]["emd"]
    )
    panel.layers.get("Foci").visible = False
    viewer.dims.ndisplay = 3
    for pair in ("b and c", "a and b", "a and c"):  # The hidden layer both shrinks and grows.
        panel.pairs.setCurrentText(pair)
        settle()
    assert not panel.message.text()
    assert not panel.layers.get("Foci").visible
    assert set(panel.layers.get("Foci").features["group"]) == {"a", "c"}

    viewer.layers["a"].features.loc[0, "fish"] = 9  # napari announces nothing for this.
    with pytest.raises(ValueError, match="out of date"):
        panel.results.export_all(tmp_path)
    panel.pairs.setCurrentIndex(0)
    assert panel.results.out_of_date
    panel.compare()
    viewer.layers.remove("c")
    settle()
    assert panel.results.out_of_date and len(panel.analysis.pairs) == 3


def test_tables_from_another_template(viewer, panel, click, settle, tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in "ab"]
    for path in paths:
        foci = GROUPS[path.stem]
        foci.assign(x=1000 - 2 * foci["x"], y=2 * foci["y"] + 300).to_csv(path, index=False)
    panel.inputs.open_tables(paths)
    settle()
    click(panel, "Compare")
    assert "far off the template" in panel.message.text()

    panel.inputs.made_on.setCurrentText(inputs.ENDS)
    click(panel, "Click snout and tail")
    for place in ([500, 1000], [500, 0]):
        viewer.layers.selection.active.add(place)
    click(panel, "Compare")
    expected = fish.compare(GROUPS["a"], GROUPS["b"], 1).table["value"]["emd"]
    assert emd_of(panel) == pytest.approx(expected, rel=1e-3)

    mask = np.zeros((700, 1010), np.uint8)
    mask[420:600, :1002] = 1
    viewer.add_labels(mask, scale=(0.5, 0.5))
    panel.inputs.made_on.setCurrentText(inputs.MASK)
    click(panel, "Compare")
    assert emd_of(panel) == pytest.approx(2 * expected)
    assert panel.layers.get("Foci").scale.tolist() == [0.5, 0.5]


def test_hotspots_placed_by_clicking_are_simulated_and_compared(viewer, panel, click):
    simulator = open_panel(viewer, "Pattern simulator")
    click(simulator, "Clear")
    click(simulator, "Place in A")
    layer = viewer.layers.selection.active
    for place in ([100, 50], [100, 200], [100, 350]):
        layer.add(place)
    simulator.editor.table.edited.emit(2, "width", "3,5")
    layer.selected_data = {0}
    layer.remove_selected()
    assert simulator.editor.hotspots["A"] == [Hotspot(100, 200), Hotspot(100, 350, 3.5)]
    simulator.editor.table.edited.emit(0, "weight", "-1")
    assert "cannot be negative" in simulator.message.text()

    click(simulator, "Compare them")
    expected = Pattern(simulator.editor.hotspots["A"], PatternSettings()).simulate(0)
    compared = panel.analysis.cohort.foci.query("group == 'A'")
    assert np.array_equal(compared["x"], expected["x"])
    assert len(panel.analysis.cohort.larvae) == 40
    assert not layer.visible

    simulator.power_form.edit(most_larvae=5, n_experiments=5)
    click(simulator, "For my pilot")
    assert "pilot's difference" in simulator.power_results.notes.text()
    simulator.form.edit(n_foci=5)
    assert simulator.results.out_of_date


def test_sweep_and_power_inside_any_mask(viewer, panel, click):
    simulator = open_panel(viewer, "Pattern simulator")
    click(simulator, "For my pilot")
    assert "Compare the pilot's groups" in simulator.message.text()
    disc = np.hypot(*np.mgrid[-60:60, -60:60]) < 55
    simulator.masks.choose(viewer.add_image(disc.astype(np.uint8)))
    click(simulator, "Simulate")
    assert "lies off the body" in simulator.message.text()

    simulator.editor.set("A", [Hotspot(60, 30, 5)])
    simulator.editor.set("B", [Hotspot(60, 90, 5)])
    click(simulator, "Simulate")
    assert disc[*simulator.layers.get("Simulated foci").data.round().astype(int).T].all()
    simulator.sweep_form.edit(largest=40, n_steps=2, n_replicates=1)
    click(simulator, "Sweep")
    assert "earth mover's distance from 40 px" in simulator.sweep_results.summary.text()
    simulator.power_form.edit(most_larvae=8, n_experiments=5)
    click(simulator, "For A against B")
    assert simulator.power_results.summary.text().startswith("About")
