import pandas as pd
import pytest
from qtpy.QtWidgets import QComboBox, QLineEdit, QPushButton

from punctum.gold.domains import PAPER_GROUPS, fit_domains, simulate_points
from punctum.panels.gold.editor import GoldEditor
from punctum.panels.kit import open_panel
from punctum.spatial import corrections
from punctum.store.points import PointTable
from punctum.study import new_study
from punctum.study.gold.domains import sample as domains_sample
from punctum.study.gold.domains.sample import simulated_study
from punctum.study.gold.micrograph import Micrograph

GROUPS = ["a", "a", "b", "b", "b"]


@pytest.fixture
def panel(viewer):
    panel = open_panel(viewer, "Domain fit")
    panel.form.edit(n_resamples=39, sampler_steps=1000, n_groups=2)
    return panel


@pytest.fixture
def study(panel, tmp_path):
    study = new_study(tmp_path / "study", "gold")
    for index, group in enumerate(GROUPS):
        yx = simulate_points(PAPER_GROUPS[5], 100 + index, (2000, 2000), 15, seed=index)
        state = "excluded" if index == 4 else "reviewed"
        fields = {"shape": (2000, 2000), "group": group, "pixel_size_nm": 1.0, "state": state}
        points = PointTable(pd.DataFrame(yx, columns=["y", "x"]))
        study.add(Micrograph(f"cell {index}", point_table=points, **fields))
    panel.workspace.set_study(study)
    return study


def click(panel, text):
    panel.findChild(QPushButton, text).click()


def particles_fitted(panel):
    return panel.results.output.tables["domain_counts"]["observed"].sum()


def test_with_nothing_loaded_it_explains_and_offers_a_sample(panel, settle, monkeypatch):
    monkeypatch.setattr(domains_sample, "simulated_study", lambda progress: simulated_study(1))
    click(panel, "Fit domains")
    assert "Gold particles panel" in panel.message.text()
    click(panel, "Find k groups")
    assert "Study panel" in panel.message.text()
    click(panel, "Try the sample")
    settle()
    assert panel.results.summary.text().startswith("simulated 1-1: ")
    assert panel.results.output.methods.startswith("The particles were simulated")
    click(panel, "Ranges that fit")
    settle()
    assert panel.results.current == ("Plot", "ranges_that_fit_two_types")
    panel.workspace.changed.emit()
    assert not panel.results.out_of_date
    assert all(
        c.toolTip() for k in (QPushButton, QComboBox, QLineEdit) for c in panel.findChildren(k)
    )
    assert panel.scroll_area.horizontalScrollBar().maximum() == 0


def test_an_image_a_group_and_the_study_are_fitted_without_the_excluded(panel, study, settle):
    for images, particles in {"Image: cell 1": 101, "Group: b": 205, "Whole study": 406}.items():
        panel.images.setCurrentText(images)
        click(panel, "Fit domains")
        settle()
        assert particles_fitted(panel) == particles
    assert "Excluded: cell 4" in panel.results.notes.text()
    methods = panel.results.output.methods
    assert "4 micrographs" in methods and "Particles were marked by hand." in methods
    assert "Outlines" not in methods and "corrected by hand" not in methods
    assert "1 further micrograph was excluded by hand." in methods
    panel.images.setCurrentText("Group: a")
    click(panel, "Fit domains")
    settle()
    assert "excluded" not in (panel.results.output.methods + panel.results.notes.text()).lower()


def test_an_image_that_only_lacks_an_outline_is_said_to(panel, study, settle):
    square = ((0.0, 0.0), (0.0, 1990.0), (1990.0, 1990.0), (1990.0, 0.0))
    for name in ("cell 0", "cell 1", "cell 2"):
        study.update(name, regions=(square,))
    click(panel, "Fit domains")
    settle()
    assert "Left out, having no outline: cell 3." in panel.results.notes.text()
    methods = panel.results.output.methods
    assert "3 micrographs" in methods and "1 further micrograph was left out, having no" in methods


def test_k_groups_give_table_1_only_on_request(panel, study, settle, tmp_path):
    click(panel, "Fit every image")
    click(panel, "Fit every image")
    settle()
    assert {"cluster_length_of_each_image", "signalling"} <= set(panel.results.output.figures)
    assert "table_1" not in panel.results.output.tables
    click(panel, "Find k groups")
    settle()
    panel.results.select("table_1")
    panel.results.save_current(tmp_path / "table.csv")
    settle()
    assert pd.read_csv(tmp_path / "table.csv")["n_images"].sum() == 4
    panel.form.edit(n_groups=9)
    assert panel.results.out_of_date
    click(panel, "Find k groups")
    settle()
    assert panel.message.text().startswith("Too few images to sort into 9 groups")


def test_signalling_follows_its_settings_without_another_fit(panel, study, settle):
    click(panel, "Overlay groups")
    settle()
    assert panel.results.current == ("Plot", "signalling")
    assert panel.results.output.tables["signalling"]["images"].tolist() == ["a", "b"]
    click(panel, "Fit domains")
    settle()
    assert panel.results.current == ("Plot", "observed_and_fitted_counts")
    click(panel, "Show signalling")
    assert panel.results.current == ("Plot", "signalling")
    assert panel.results.output.tables["signalling"]["images"].tolist() == ["4 images"]
    panel.receive_receptors(700.2, "HUVEC")
    without = panel.results.output.tables["signalling"].at[0, "without_domains"]
    assert without == pytest.approx(52.6, rel=1e-3) and not panel.results.out_of_date
    panel.signalling.edit(binding_rate="fast")
    assert panel.results.out_of_date and "must be a number" in panel.message.text()
    panel.signalling.edit(binding_rate=0.01)
    assert not panel.results.out_of_date
    assert panel.results.output.tables["signalling"].at[0, "without_domains"] > 1.5 * without


def test_a_change_during_a_run_leaves_it_out_of_date(panel, study, settle, tmp_path):
    click(panel, "Fit domains")
    study.update("cell 4", group="c")
    settle()
    with pytest.raises(ValueError, match="out of date"):
        panel.results.export_all(tmp_path / "out")
    click(panel, "Fit domains")
    settle()
    panel.form.edit(n_groups=3)
    assert not panel.results.out_of_date
    click(panel, "Fit every image")
    click(panel, "Cancel")
    settle()
    assert (
        panel.results.output.tables.keys() >= {"domain_parameters"}
        and "domain_fits_by_image" not in panel.results.output.tables
    )


def test_the_image_on_view_is_fitted_and_an_edit_outdates_it(panel, study, settle):
    editor = panel.workspace.member(GoldEditor)
    editor.open_from(study, "cell 2")
    settle()
    settle()
    assert panel.images.currentText() == "Whole study"
    panel.images.setCurrentText("Image on view")
    click(panel, "Fit domains")
    settle()
    delta = panel.results.output.tables["domain_tests"].at[0, "delta_one_type"]
    assert delta == pytest.approx(fit_domains(editor.result.parts[0].clusters.sizes, 1).distance)
    assert not panel.results.out_of_date
    editor.edit_points(lambda table: corrections.remove(table, table["id"][:2]))
    assert panel.results.out_of_date
    click(panel, "Fit domains")
    settle()
    assert particles_fitted(panel) == 100
