import os
import signal

import numpy as np
import pandas as pd
import pytest
import tifffile

from punctum.base.errors import Cancelled, InputError
from punctum.spatial import corrections
from punctum.store.batch import Detection, Detector
from punctum.store.workers import run_tasks
from punctum.study import Study, Workers, configure, detect_all, refresh, study_for

COUNT = 6
HERE = Workers(cores=1)


def bright_pixels(before=lambda entry: None):
    """A detector that can be sent to other processes, which cannot import this file."""

    def detect(entry, settings):
        before(entry)
        y, x = np.nonzero(tifffile.imread(entry.files["image"]) > settings.get("level", 0))
        found = pd.DataFrame({"y": y, "x": x, "score": 2.0})
        return Detection(found, 1.0, {"found": len(y), "process": os.getpid()})

    return Detector(detect, lambda entry, settings: settings.get("level"))


def counts(study):
    again = Study.open(study.folder)
    return [len(corrections.counted(again.points(entry.name))) for entry in again.entries]


@pytest.fixture
def study(tmp_path):
    for n in range(COUNT):
        image = np.zeros((40, 40), np.uint8)
        image[5, 5 : 5 + 4 * (n + 1) : 4] = 9
        tifffile.imwrite(tmp_path / f"{n}.tif", image)
    study = study_for(tmp_path, "toy")
    refresh(study, tmp_path)
    return study


def test_finished_work_is_skipped_until_its_inputs_change(study):
    study.update("5.tif", state="excluded")
    assert len(detect_all(study, bright_pixels(), workers=HERE).done) == 5
    assert counts(study) == [1, 2, 3, 4, 5, 0]
    study.edit_points("2.tif", lambda table: corrections.remove(table, [1]))
    study.update("2.tif", state="reviewed")
    configure(study, unrelated=1)
    assert detect_all(Study.open(study.folder), bright_pixels()).done == ()
    configure(study, level=1)
    assert len(detect_all(study, bright_pixels(), workers=HERE).done) == 5
    assert counts(study) == [1, 2, 2, 4, 5, 0]
    assert study.entry("2.tif").state == "detected"


def test_edits_made_during_detection_are_kept(study):
    def edit(entry):
        study.edit_points(entry.name, lambda table: corrections.add(table, [[30, 30], [5.2, 5]]))
        study.update(entry.name, state="reviewed", details={"found": "mine"})

    detect_all(study, bright_pixels(edit), workers=HERE, names=["2.tif"])
    assert study.points("2.tif")["source"].tolist() == ["added", "added", "detected", "detected"]
    entry = study.entry("2.tif")
    assert (entry.state, entry.details["found"]) == ("reviewed", "mine")


def test_cancelling_keeps_what_is_finished(study):
    def cancel(fraction, text):
        if fraction >= 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        detect_all(study, bright_pixels(), cancel, workers=HERE)
    rest = detect_all(Study.open(study.folder), bright_pixels(), workers=HERE)
    assert rest.done == ("3.tif", "4.tif", "5.tif")


def test_bad_files_and_a_dying_process_do_not_stop_the_others(study):
    def misbehave(entry):
        if entry.name == "1.tif":
            os._exit(1)
        if entry.name == "2.tif":
            raise InputError("It is blurred.")

    study.path_of("3.tif").unlink()
    result = detect_all(study, bright_pixels(misbehave), workers=Workers(cores=2))
    messages = {problem.name: problem.message for problem in result.problems}
    assert "killed" in messages.pop("1.tif") and "is missing" in messages.pop("3.tif")
    assert messages == {"2.tif": "2.tif: It is blurred."}
    assert counts(study) == [1, 0, 0, 0, 5, 6]
    assert study.entry("0.tif").details["process"] != os.getpid()


def test_a_cluster_finishes_although_a_worker_is_killed(study, tmp_path):
    from distributed import LocalCluster

    def die_once(entry):
        if entry.name == "3.tif" and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        workers = Workers(scheduler=cluster.scheduler_address)
        result = detect_all(study, bright_pixels(die_once), workers=workers)
    assert (tmp_path / "killed").exists() and not result.problems
    assert counts(study) == [1, 2, 3, 4, 5, 6]
    assert os.getpid() not in {entry.details["process"] for entry in study.entries}


def test_only_a_few_tasks_are_prepared_ahead():
    prepared = []
    names = list(map(str, range(50)))
    outcomes = run_tasks(int, names, lambda n: prepared.append(n) or [n], workers=Workers(cores=2))
    first = next(outcomes)
    assert len(prepared) <= 4
    assert sorted(outcome.value for outcome in [first, *outcomes]) == list(range(50))
