import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, replace

import cloudpickle
import loky
import numpy as np
import pandas as pd
import psutil
import pytest
import tifffile

from punctum.base.errors import Cancelled, InputError
from punctum.spatial import corrections
from punctum.store.batch import Detection, Detector, detect_all
from punctum.store.findings import Problem
from punctum.store.links import Link
from punctum.store.selection import select
from punctum.store.specimen import Specimen
from punctum.store.study import Study
from punctum.store.workers import Workers, run_tasks

COUNT = 6
HERE = Workers(cores=1)


@dataclass(frozen=True)
class Toy(Specimen):
    process: int = 0

    def detection_inputs(self, settings):
        return {"level": settings.get("level", 0)}


def bright_pixels(before=lambda toy: None, version=1):
    """A detector that can be sent to other processes, which cannot import this file."""
    cloudpickle.register_pickle_by_value(sys.modules[__name__])

    def read(toy, settings):
        before(toy)
        return {"image": tifffile.imread(toy.files["image"].path)}

    def find(toy, images, settings, progress):
        y, x = np.nonzero(images["image"] > settings.get("level", 0))
        found = pd.DataFrame({"y": y, "x": x, "score": 2.0})
        return Detection(found if version == 1 else found[1:], 1.0, {"process": os.getpid()})

    return Detector(version, read, find)


def reopened(study):
    return Study.open(study.folder, lambda kind: Toy)


def counts(study):
    return [len(toy.counted(0)) for toy in reopened(study).specimens]


def set_level(study, level):
    study.change(lambda record: replace(record, settings={"level": level}))


def add_image(study, n):
    image, path = np.zeros((40, 40), np.uint8), study.folder.parent / f"{n}.tif"
    image[5, 5 : 5 + 4 * (n + 1) : 4] = 9
    tifffile.imwrite(path, image)
    study.add(Toy(path.name, image.shape, files={"image": Link.to(path)}))


@pytest.fixture
def study(tmp_path):
    study = Study.create(tmp_path / "study", "toy", Toy)
    for n in range(COUNT):
        add_image(study, n)
    return study


def test_finished_work_is_skipped_until_its_inputs_change(study):
    study.update("5.tif", state="excluded")
    assert len(detect_all(study, bright_pixels(), workers=HERE).done) == 5
    assert counts(study) == [1, 2, 3, 4, 5, 0]
    study.edit_points("2.tif", lambda table: corrections.remove(table, [1]))
    assert detect_all(reopened(study), bright_pixels()).done == ()
    set_level(study, 1)
    assert len(select(study.record).problems) == 5
    assert len(detect_all(study, bright_pixels(), workers=HERE).done) == 5
    assert counts(study) == [1, 2, 2, 4, 5, 0]


def test_a_review_holds_for_the_points_that_were_reviewed_and_returns_with_them(study):
    detect_all(study, bright_pixels(), workers=HERE)
    study.update("2.tif", state="reviewed")
    for level, state in ((1, "reviewed"), (90, "detected"), (80, "detected"), (1, "reviewed")):
        set_level(study, level)
        detect_all(study, bright_pixels(), workers=HERE)
        assert study.specimen("2.tif").state == state


def test_edits_made_during_detection_are_kept(study):
    def edit(toy):
        reopened(study).edit_points(toy.name, lambda t: corrections.add(t, [[30, 30], [5.2, 5]]))
        study.update(toy.name, group="typed", process=-1)

    detect_all(study, bright_pixels(edit), workers=HERE)
    toy = study.specimen("2.tif")
    assert toy.points["source"].tolist() == ["added", "added", "detected", "detected"]
    assert (toy.group, toy.process) == ("typed", -1)


def test_points_are_never_saved_apart_from_the_key_of_their_detection(study, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    detect_all(study, bright_pixels(), workers=HERE)
    set_level(study, 90)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("punctum.store.study.record_text", killed)
        detect_all(study, bright_pixels(), workers=HERE)
    study = reopened(study)
    set_level(study, 0)
    assert detect_all(study, bright_pixels(), workers=HERE).done == ()
    assert counts(study) == [1, 2, 3, 4, 5, 6]


def test_a_new_detector_changes_no_count_until_it_is_asked_to(study):
    detect_all(study, bright_pixels(), workers=HERE)
    study.edit_points("1.tif", lambda table: corrections.add(table, [[30, 30]]))
    newer = bright_pixels(version=2)
    assert detect_all(study, newer, workers=HERE).done == ()
    add_image(study, 6)
    (problem,) = detect_all(study, newer, workers=HERE).problems
    assert problem.name == "6.tif" and "--detect-again" in problem.message
    assert counts(study) == [1, 3, 3, 4, 5, 6, 0]

    with pytest.raises(Cancelled):
        detect_all(study, newer, cancel_halfway, workers=HERE, again=True)
    assert {toy.detected.version for toy in select(study.record).specimens} == {2}
    detect_all(study, newer, workers=HERE)
    assert counts(study) == [0, 2, 2, 3, 4, 5, 6]


def cancel_halfway(fraction, text):
    if fraction >= 0.5:
        raise Cancelled


def test_cancelling_keeps_what_is_finished(study):
    with pytest.raises(Cancelled):
        detect_all(study, bright_pixels(), cancel_halfway, workers=HERE)
    rest = detect_all(reopened(study), bright_pixels(), workers=HERE)
    assert rest.done == ("3.tif", "4.tif", "5.tif")


def test_bad_files_and_a_dying_process_do_not_stop_the_others(study):
    def misbehave(entry):
        if entry.name == "1.tif":
            os._exit(1)
        if entry.name == "2.tif":
            raise InputError("It is blurred.")

    study.specimen("3.tif").files["image"].path.unlink()
    result = detect_all(study, bright_pixels(misbehave), workers=Workers(cores=2))
    messages = {problem.name: problem.message for problem in result.problems}
    assert "killed" in messages.pop("1.tif") and "is missing" in messages.pop("3.tif")
    assert messages == {"2.tif": "2.tif: It is blurred."}
    assert counts(study) == [1, 0, 0, 0, 5, 6]
    assert study.specimen("0.tif").process != os.getpid()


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
    assert os.getpid() not in {entry.process for entry in study.specimens}


def test_only_a_few_tasks_are_prepared_ahead():
    prepared = []
    names = list(map(str, range(50)))
    outcomes = run_tasks(int, names, lambda n: prepared.append(n) or [n], workers=Workers(cores=2))
    first = next(outcomes)
    assert len(prepared) <= 4
    assert sorted(outcome.value for outcome in [first, *outcomes]) == list(range(50))


@pytest.mark.parametrize(("start_s", "handed_over"), [(1000, False), (0, True)])
def test_processes_start_only_for_work_that_repays_them(monkeypatch, start_s, handed_over):
    def nap():
        time.sleep(0.02)
        return os.getpid()

    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    monkeypatch.setattr("punctum.store.workers._Processes.used_at", -np.inf)
    monkeypatch.setattr("punctum.store.workers.TRIAL_S", 0.01)
    monkeypatch.setattr("punctum.store.workers.START_S", start_s)
    processes = {done.name: done.value for done in run_tasks(nap, list("abcdef"), lambda _: [])}
    assert processes.pop("a") == os.getpid()
    assert [process != os.getpid() for process in processes.values()] == [handed_over] * 5


BATCH = """
import os, time
from punctum.store.workers import Workers, run_tasks
for outcome in run_tasks(os.getpid, ["a", "b"], lambda name: [], workers=Workers(cores=2)):
    print(outcome.value, flush=True)
time.sleep(600)
"""


def test_workers_end_with_a_program_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", BATCH], stdout=subprocess.PIPE) as batch:
        worker = psutil.Process(int(batch.stdout.readline()))
        batch.kill()
    _, alive = psutil.wait_procs([worker], timeout=20)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_the_last_step_sees_every_detection_and_adds_its_problems(study):
    def settle(study, progress, workers):
        return [Problem("all", str(counts(study)))]

    batch = detect_all(study, replace(bright_pixels(), settle=settle), workers=Workers(1))
    assert [problem.message for problem in batch.problems] == [str(list(range(1, COUNT + 1)))]
