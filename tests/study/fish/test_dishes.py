"""Several larvae in one image, and larvae with no brightfield, from a folder to its tables."""

import shutil

import numpy as np
import pytest
import tifffile

from punctum.fish.bodies.dish import simulate_dish
from punctum.fish.larvae import simulate_larva
from punctum.fish.registration import Registration
from punctum.store.batch import detect_all
from punctum.store.sheet import named, read_sheet
from punctum.store.workers import Workers
from punctum.study import configure, open_study, refresh, study_for
from punctum.study.fish.dishes import add_larva, remove_larva
from punctum.study.fish.pipeline import KIND
from punctum.study.kind import Request
from punctum.study.results import Snapshot

DISH = simulate_dish(0, larvae=3, length=300)
PLACES = [(95, 260), (100, 330), (100, 400)]


def cells(dish):
    """One focus in the first larva, two in the second, and so on."""
    image = np.random.default_rng(0).normal(100, 3, dish.image.shape)
    y, x = np.indices(image.shape)
    for count, larva in enumerate(dish.larvae, start=1):
        for row, column in larva.to_image(PLACES[:count]):
            image += 3000 * np.exp(-((y - row) ** 2 + (x - column) ** 2) / 4)
    return image.astype(np.uint16)


def save(folder, name, **channels):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for word, image in channels.items():
        tifffile.imwrite(folder / f"{name}_{word}.tif", image)


def report(study):
    assert not refresh(study).problems
    assert not detect_all(study, KIND.detector, workers=Workers(1)).problems
    return Snapshot(study, KIND).output(Request(study.folder, False, Workers(1))).whole()


def counts(output):
    return dict(output.tables["larvae"][["image", "foci"]].to_numpy())


def planted(study, dish=DISH):
    """The number of foci that were planted in each of a study's larvae."""
    snouts = np.array([larva.snout for larva in dish.larvae])
    places = {larva.name: larva.placed.landmarks["snout"] for larva in study.specimens}
    return {name: 1 + np.hypot(*(snouts - yx).T).argmin() for name, yx in places.items()}


@pytest.fixture
def study(tmp_path):
    save(tmp_path / "in", "a/dish", bf=DISH.image, gfp=cells(DISH))
    return study_for(tmp_path / "in", "fish", tmp_path / "out")


def test_each_larva_has_its_row_and_keeps_it_when_the_files_are_renamed(study, tmp_path):
    refresh(study, tmp_path / "in")
    output = report(study)
    assert list(counts(output)) == ["a/dish #1", "a/dish #2", "a/dish #3"]
    assert counts(output) == planted(study)
    assert "3 larvae, with 6 metastases" in output.summary
    assert not output.problems
    assert any("pixel size of 1 image is unknown" in note for note in output.notes)

    study.edit("a/dish #2", lambda larva: larva.excluded())
    (tmp_path / "in" / "a").rename(tmp_path / "in" / "b")
    output = report(open_study(study.folder))
    assert list(counts(output)) == ["b/dish #1", "b/dish #3"]
    assert output.tables["left_out"]["image"].tolist() == ["b/dish #2"]
    lost = output.tables["exclusions"].iloc[0]
    assert lost.tolist()[:5] == ["b", "", "excluded by hand", 1, 3]
    assert "b, 1 of 3 (1 excluded by hand)" in output.methods


def test_the_yolks_extension_and_a_speck_are_told_but_are_no_metastases(tmp_path):
    larva = simulate_larva(0, [(119, 235), (95, 235), (45, 70)], shape=(320, 900), length=800)
    save(tmp_path / "in", "one", bf=larva.brightfield, gfp=larva.fluorescence)
    study = study_for(tmp_path / "in", "fish", tmp_path / "out")
    refresh(study, tmp_path / "in")
    tables = report(study).tables
    columns = ["foci", "foci_at_injection", "specks_beside"]
    assert tables["larvae"][columns].to_numpy().tolist() == [[1, 1, 1]]
    assert sorted(tables["foci"]["region"]) == ["trunk", "yolk"]


def test_a_removed_larva_stays_away_and_an_added_one_stays(study, tmp_path):
    refresh(study, tmp_path / "in")
    before = counts(report(study))
    fit = study.specimen("a/dish #2").registration()
    with pytest.raises(ValueError, match="dish #2, which has been found already"):
        add_larva(study, "a/dish #1", fit)
    remove_larva(study, "a/dish #2")
    configure(study, injection_region="heart")
    assert list(counts(report(study))) == ["a/dish #1", "a/dish #3"]
    add_larva(study, "a/dish #1", fit)
    assert counts(report(study))["a/dish #4"] == before["a/dish #2"]


def test_an_images_name_means_all_its_larvae_in_a_sheet(study, tmp_path):
    refresh(study, tmp_path / "in")
    report(study)
    (tmp_path / "sheet.csv").write_text("image,group,larva\ndish,drug,one\n")
    assert (
        list(read_sheet(tmp_path / "sheet.csv", study.specimens).values())
        == [{"group": "drug"}] * 3
    )
    assert [larva.number for larva in named(study.specimens, "dish #2")] == [2]


def test_signal_under_two_larvae_is_given_to_neither(study, tmp_path):
    refresh(study, tmp_path / "in")
    name, _ = max(counts(report(study)).items(), key=lambda item: item[1])
    focus = DISH.larvae[2].to_image([PLACES[1]])[0]
    across = Registration.from_landmarks(*np.add(focus, [(-60, 0), (60, 0), (-30, 9)]))
    added = add_larva(study, name, across).name
    rows = report(study).tables["larvae"].set_index("image")
    assert rows.loc[[name, added], "foci"].tolist() == [2, 0]
    assert set(rows.index[rows["overlap_percent"] > 0]) == {name, added}


def test_a_replaced_image_is_searched_afresh(study, tmp_path):
    refresh(study, tmp_path / "in")
    report(study)
    other = simulate_dish(2, larvae=2, length=300)
    save(tmp_path / "in", "a/dish", bf=other.image, gfp=cells(other))
    assert counts(report(study)) == planted(study, other)
    assert len(study.specimens) == 2


def test_work_on_a_dish_is_taken_over_by_a_new_study(study, tmp_path):
    refresh(study, tmp_path / "in")
    report(study)
    remove_larva(study, "a/dish #1")
    study.edit("a/dish #3", lambda larva: larva.excluded())
    second = study_for(tmp_path / "in", "fish", tmp_path / "second")
    refresh(second, tmp_path / "in")
    assert list(counts(report(second))) == ["a/dish #2"]
    shutil.rmtree(study.folder)
    assert [larva.state for larva in second.specimens] == ["detected", "excluded"]


@pytest.mark.parametrize(
    ("layout", "settings"),
    [
        ("files", {}),
        ("files", {"fluorescence": "mcherry"}),
        ("files", {"brightfield": "gfp"}),
        ("picture", {}),
        ("picture", {"fluorescence": "red"}),
    ],
)
def test_vessels_show_the_body_and_are_not_counted_as_cells(tmp_path, layout, settings):
    dish = simulate_dish(0, larvae=2, look="vessels", length=300)
    red, green = cells(dish), dish.image
    picture = np.dstack([red, green, 0 * red])
    save(
        tmp_path / "in",
        "dish",
        **{"gfp": green, "mcherry": red} if layout == "files" else {"x": picture},
    )
    study = study_for(tmp_path / "in", "fish", tmp_path / "out")
    configure(study, **settings)
    refresh(study, tmp_path / "in")
    output = report(study)
    assert len(output.tables["larvae"]) == 2
    assert counts(output) == planted(study, dish)
    assert not output.problems
