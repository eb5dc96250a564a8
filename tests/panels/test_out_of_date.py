"""In every panel, a result follows the key of its inputs and nothing else."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from mouse import press, type_into

from punctum.fish import Pattern
from punctum.fish.comparison import measures
from punctum.fish.larvae import simulate_larva
from punctum.gold.domains import PAPER_GROUPS, simulate_points
from punctum.gold.micrographs import simulate_micrograph
from punctum.panels.compare.inputs import LAYERS
from punctum.panels.kit import ResultView, open_panel
from punctum.panels.kit.worker import wait_until_idle
from punctum.panels.window import PANELS
from punctum.panels.workspace import workspace_of
from punctum.store.points import PointTable
from punctum.study import new_study
from punctum.study.gold.micrograph import Micrograph


class Case(NamedTuple):
    """A result on screen. ``change(True)`` changes an input, and ``change(False)`` puts it back."""

    view: ResultView
    change: Callable[[bool], object]
    irrelevant: Callable[[], object]
    live: bool = False


def open_gold_study(viewer, folder):
    study = new_study(folder / "study", "gold")
    yx = simulate_points(PAPER_GROUPS[5], 60, (1000, 1000), 15, seed=0)
    points = pd.DataFrame(yx, columns=["y", "x"])
    study.add(Micrograph("cell", (1000, 1000), PointTable(points), 1.0, "a", state="reviewed"))
    workspace_of(viewer).set_study(study)

    def change_group(changed):
        study.update("cell", group="b" if changed else "a")
        workspace_of(viewer).follow()

    return change_group


def gold(viewer, panel, folder):
    places = [[40 + 25 * i, 100] for i in range(5)]
    layer = viewer.add_image(
        simulate_micrograph((220, 220), points=places, strip=False, patch_cover=0).image
    )
    wait_until_idle()
    panel.form.edit(diameter="10px", length="30px")
    press(panel, "Detect")
    return Case(
        panel.results.view,
        lambda changed: panel.form.edit(length="15px" if changed else "30px"),
        lambda: setattr(layer, "opacity", 0.5),
        live=True,
    )


def domains(viewer, panel, folder):
    change_group = open_gold_study(viewer, folder)
    panel.form.edit(n_resamples=39)
    press(panel, "Fit domains")
    return Case(panel.results, change_group, lambda: panel.form.edit(n_groups=3))


def fish(viewer, panel, folder):
    larva = simulate_larva(3, np.array([(80, 70), (88, 240), (108, 340)]), shape=(300, 640))
    layer = viewer.add_image(larva.brightfield, name="brightfield")
    viewer.add_image(larva.fluorescence, name="fluorescence")
    wait_until_idle()
    press(panel, "Detect")
    press(panel, "Remove")
    objects = panel.editor.objects_layer.layer

    def delete_a_focus(changed):
        if changed:
            objects.paint(larva.foci.loc[0, ["y", "x"]].to_numpy(float), 1)
        else:
            press(panel, "Undo")

    return Case(panel.results, delete_a_focus, lambda: setattr(layer, "opacity", 0.5), live=True)


def compare(viewer, panel, folder):
    for seed, name in enumerate("ab"):
        foci = Pattern().with_larvae(5).simulate(seed)
        viewer.add_points(foci[["y", "x"]].to_numpy(), name=name, features=foci[["fish"]])
    layer, places = viewer.layers["a"], viewer.layers["a"].data.copy()
    panel.inputs.origin.setCurrentText(LAYERS)
    panel.form.edit(n_permutations=99)
    press(panel, "Compare")
    return Case(
        panel.results,
        lambda changed: setattr(layer, "data", places + 1 if changed else places),
        lambda: setattr(layer, "size", 3),
    )


def simulator(viewer, panel, folder):
    panel.form.edit(n_foci=10)
    press(panel, "Simulate")
    return Case(
        panel.results,
        lambda changed: panel.form.edit(n_foci=5 if changed else 10),
        lambda: panel.power_form.edit(most_larvae=5),
    )


def receptors(viewer, panel, folder):
    values = np.random.default_rng(0).lognormal(5, 0.5, 1500)
    layer = viewer.add_labels(np.zeros((4, 4), int), features={"mean": values})
    press(panel, "Use layer")
    return Case(
        panel.experiment,
        lambda changed: setattr(layer, "features", {"mean": 2 * values if changed else values}),
        lambda: panel.sending.cell_type.setCurrentIndex(1),
        live=True,
    )


def vegf_curves(viewer, panel, folder):
    box = panel.editor.boxes["normal_ec", "vegfr1"]
    level = box.text()
    return Case(
        panel.results,
        lambda changed: type_into(box, "5000" if changed else level),
        lambda: panel.analyses.varied.setCurrentIndex(0),
        live=True,
    )


def vegf_analysis(viewer, panel, folder):
    press(panel, "R1, R2, both")
    return vegf_curves(viewer, panel, folder)._replace(view=panel.analyses.results, live=False)


def study(viewer, panel, folder):
    change_group = open_gold_study(viewer, folder)
    press(panel, "Make report")
    return Case(panel.results, change_group, lambda: panel.kind.setCurrentIndex(1))


CASES = {
    "Gold particles": [gold],
    "Domain fit": [domains],
    "Fish metastases": [fish],
    "Compare groups": [compare],
    "Pattern simulator": [simulator],
    "Receptors": [receptors],
    "VEGF simulation": [vegf_curves, vegf_analysis],
    "Study": [study],
}


def numbers(view):
    return [table.select_dtypes("number").to_csv() for table in view.output.tables.values()]


@pytest.mark.parametrize(("name", "start"), [(n, start) for n in PANELS for start in CASES[n]])
def test_only_a_changed_input_marks_or_remakes_a_result(
    viewer, settle, tmp_path, monkeypatch, name, start
):
    monkeypatch.setattr(measures, "N_SITES", 16)
    panel = open_panel(viewer, name)
    settle()
    view, change, irrelevant, live = start(viewer, panel, tmp_path)
    assert view.output is not None, panel.message.text()
    first = numbers(view)

    irrelevant()
    change(False)
    workspace_of(viewer).follow()
    settle()
    assert not view.out_of_date and view.check() and numbers(view) == first

    change(True)
    settle()
    if live:
        assert not view.out_of_date and view.check() and numbers(view) != first
    else:
        assert view.summary.text().startswith("Out of date") and numbers(view) == first
        with pytest.raises(ValueError, match="out of date"):
            view.export_all(tmp_path / "results")
        with pytest.raises(ValueError, match="out of date"):
            view.save_current(tmp_path / "plot.png")

    change(False)
    settle()
    assert view.summary.text() == view.output.summary
    assert view.check() and numbers(view) == first
