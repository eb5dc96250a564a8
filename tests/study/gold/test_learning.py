"""One standard over a study, and learning from its corrections."""

import shutil
from dataclasses import replace

import pytest
import tifffile
from planted_gold import counts, draw, grouped, matched
from reviewed_gold import sheet_with_impostors
from typer.testing import CliRunner

from punctum.base.errors import InputError
from punctum.cli import app
from punctum.gold.micrographs import simulate_micrograph
from punctum.spatial import corrections
from punctum.store.workers import Workers
from punctum.study import open_study
from punctum.study.gold import learning
from punctum.study.gold.detector_text import detector_methods
from punctum.study.gold.pipeline import DETECTOR
from punctum.study.gold.standard import LESSONS, as_setting, kept_lessons, lesson_in_force
from punctum.study.opening import study_for
from punctum.study.steps import configure, detect_all, refresh

ONE_CORE = Workers(cores=1)
SHEETS = {f"{seed}.tif": sheet_with_impostors(seed, 300) for seed in range(3)}


def detected(folder, images, diameter="10px"):
    folder.mkdir(exist_ok=True)
    for name, image in images.items():
        tifffile.imwrite(folder / name, image.astype("float32"))
    study = study_for(folder, "gold")
    configure(study, diameter=diameter)
    refresh(study, folder)
    assert not detect_all(study, DETECTOR, workers=ONE_CORE).problems
    return study


def particles(study, name):
    return study.specimen(name).counted(0)


def mistakes(study, name):
    hits, found, true = counts(particles(study, name), SHEETS[name][1], 10)
    return found + true - 2 * hits


def command(*arguments, status=0):
    result = CliRunner().invoke(app, ["gold", *map(str, arguments), "--cores", "1"])
    assert result.exit_code == status, result.output
    return " ".join(result.output.split())


@pytest.fixture
def study(tmp_path):
    """The first image is corrected and reviewed."""
    study = detected(tmp_path / "images", {name: image for name, (image, _) in SHEETS.items()})
    found = particles(study, "0.tif")
    false = found["id"][~matched(SHEETS["0.tif"][1], found, 10)]
    study.edit_points("0.tif", lambda table: corrections.remove(table, false))
    study.update("0.tif", state="reviewed")
    return study


def test_a_control_is_held_to_the_gold_of_images_that_come_later(tmp_path):
    places = grouped("single", 300)
    study = detected(tmp_path, {"control.tif": draw(places, 300, depth=0.06, noise=2)})
    assert len(particles(study, "control.tif")) > 10
    shutil.rmtree(study.folder / ".cache")
    study = detected(tmp_path, {"labelled.tif": draw(places, 300, noise=2)})
    assert [len(particles(study, s.name)) for s in study.specimens] == [0, len(places)]


def test_a_lesson_does_what_its_preview_showed_and_can_be_undone(study):
    before = {name: particles(study, name) for name in SHEETS}
    wrong, key = mistakes(study, "1.tif"), study.key()
    preview = learning.learn(study, workers=ONE_CORE)
    assert study.key() == key
    learning.apply_lesson(study, preview, ONE_CORE)
    study = open_study(study.folder)
    assert mistakes(study, "1.tif") < wrong / 2
    assert particles(study, "0.tif").equals(before["0.tif"])
    for name in SHEETS:
        changes = preview.changes.loc[preview.changes["image"] == name, "change"].tolist()
        net = changes.count("gained") - changes.count("lost")
        assert len(particles(study, name)) == len(before[name]) + net
    learning.undo_lesson(study, ONE_CORE)
    columns = ["y", "x", "score"]
    for name in SHEETS:
        now, then = (
            t[columns].sort_values(columns) for t in (particles(study, name), before[name])
        )
        assert now.to_numpy().tolist() == then.to_numpy().tolist()
    with pytest.raises(InputError, match="nothing to undo"):
        learning.undo_lesson(study, ONE_CORE)


def test_a_review_survives_a_lesson_and_a_mistyped_diameter(study):
    learning.apply_lesson(study, learning.learn(study, workers=ONE_CORE), ONE_CORE)
    before = {name: len(particles(study, name)) for name in SHEETS}
    for diameter, state in (("30px", "detected"), ("10 px", "reviewed")):
        configure(study, diameter=diameter)
        detect_all(study, DETECTOR, workers=ONE_CORE)
        assert study.specimen("0.tif").state == state
    assert {name: len(particles(study, name)) for name in SHEETS} == before


def test_an_earlier_detector_is_named_and_its_lesson_is_kept_but_not_used(study):
    kept = learning.learn(study, workers=ONE_CORE).kept
    old = replace(kept, version=2, lesson=replace(kept.lesson, weights=(0.5,) * 9))
    settings = study.settings | {LESSONS: as_setting([old])}
    assert kept_lessons(settings) == [old]
    assert lesson_in_force(settings) is None
    now = study.specimen("1.tif")
    then = replace(now, detected=replace(now.detected, version=2)).with_standard(now.standard)
    assert "(version 2)" in " ".join(detector_methods([then]))


def test_the_command_learns_names_it_and_lends_it_to_another_study(study, tmp_path):
    out, other = tmp_path / "out", tmp_path / "other"
    wrong = mistakes(study, "1.tif")
    other.mkdir()
    shutil.copy(tmp_path / "images" / "1.tif", other)
    assert "has not learnt" in command(other, "--out", out, "--learn-from", study.folder, status=1)
    assert " lost " in command(study.folder, "--out", tmp_path / "learnt", "--learn")
    report = (tmp_path / "learnt" / "report.html").read_text(encoding="utf-8")
    assert "In 2 images the scores were refitted" in report
    command(other, "--out", out, "--learn-from", study.folder)
    assert mistakes(open_study(out), "1.tif") < wrong / 2
    said = command(other, "--out", out, "--learn-from", study.folder, "--diameter", "7px", status=1)
    assert "gold of 10 px" in said


def test_the_command_proposes_sizes_and_takes_a_range(tmp_path):
    made = simulate_micrograph((300, 300), (8, 18), n_particles=30)
    (tmp_path / "images").mkdir()
    tifffile.imwrite(tmp_path / "images" / "a.tif", made.image)
    truth = made.points["diameter_px"].value_counts().sort_index().tolist()
    for options, sizes in ((["--propose-sizes"], truth), (["--diameter", "7-20px"], [30])):
        command(tmp_path / "images", "--out", tmp_path / "out", *options)
        found = particles(open_study(tmp_path / "out"), "a.tif")
        assert found["diameter_px"].value_counts().sort_index().tolist() == sizes
