"""Whatever has happened to a study, its report is a fresh one's, or it says why there is none."""

import itertools
import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from experiments import plant, skip_slow_parts

from punctum.base.errors import Cancelled
from punctum.spatial import corrections
from punctum.store.workers import Workers
from punctum.study import configure, gold, open_study
from punctum.study.run import Run, run_study

ROUNDS = 6
SETTINGS = [
    {"diameter": "10px"},
    {"diameter": "11px"},
    {"diameter": "30px"},
    {"length": "40px"},
    {"length": None},
    {"sensitivity": -0.3},
    {"pixel_size": 2.0},
]


def added(y):
    return lambda image: image.with_points(corrections.add(image.points, [[y, 122]]))


def outlined(side):
    return lambda image: replace(image, regions=(((0, 0), (0, side), (side, side), (side, 0)),))


class Lab:
    """Does things to a folder and its study, and keeps its own account of the hand work."""

    def __init__(self, folder, seed):
        self.rng, self.folder = np.random.default_rng(seed), folder
        self.source, self.out = folder / "images", folder / "out"
        self.numbers, self.counts = itertools.count(), itertools.count(3)
        self.settings, self.work = {"diameter": "10px"}, {}
        for _ in range(3):
            self.add()
        self.report(self.out, self.settings)
        self.programs = [open_study(self.out) for _ in range(2)]

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def files(self):
        return sorted(self.source.rglob("*.tif"))

    def new_name(self):
        return f"{self.pick(['wt', 'ko'])}/{next(self.numbers)}.tif"

    def report(self, out, settings, progress=lambda *_: None):
        return run_study(gold.KIND, Run(self.source, out, settings, workers=Workers(1)), progress)

    def add(self, name=None):
        plant(self.source, {name or self.new_name(): next(self.counts)}, self.pick([1.0, None]))

    def edit(self):
        self.add(self.pick(self.files()).relative_to(self.source))

    def copy(self):
        path = self.pick(self.files())
        shutil.copy(path, path.with_stem(f"{path.stem} copy{next(self.numbers)}"))

    def rename(self):
        target = self.source / self.new_name()
        target.parent.mkdir(exist_ok=True)
        self.pick(self.files()).rename(target)

    def renumber(self):
        if len(files := self.files()) > 2:
            files[-1].replace(self.pick(files[:-1]))

    def delete(self):
        if len(files := self.files()) > 2:
            self.pick(files).unlink()

    def set(self):
        changes = self.pick(SETTINGS)
        self.settings |= changes
        configure(self.pick(self.programs), **changes)

    def interrupt(self):
        calls, last = itertools.count(), self.rng.integers(5, 25)

        def progress(*_):
            if next(calls) >= last:
                raise Cancelled

        with suppress(Cancelled):
            self.report(self.out, {"diameter": "20px"}, progress)
        configure(self.pick(self.programs), diameter=self.settings["diameter"])

    def correct(self):
        study = self.pick(self.programs)
        study.follow()
        contents = [image.files["image"].content for image in study.specimens]
        image = self.pick(study.specimens)
        if contents.count(image.files["image"].content) == 1:
            change = self.pick(
                [added(self.rng.uniform(5, 125)), outlined(self.rng.uniform(90, 125))]
            )
            study.edit(image.name, change)
            self.work[image.id] = [*self.work.get(image.id, []), change]

    def fresh_images(self):
        """Start anew on the same files, and do the same hand work on them."""
        out = self.folder / f"fresh{next(self.numbers)}"
        self.report(out, self.settings)
        fresh, used = open_study(out), open_study(self.out)
        for image in used.specimens:
            if image.state != "excluded":
                for change in self.work.get(image.id, []):
                    assert (
                        fresh.specimen(image.name).files["image"].content
                        == image.files["image"].content
                    )
                    fresh.edit(image.name, change)
        assert not self.report(out, {}).problems
        return pd.read_csv(out / "images.csv")


@pytest.mark.parametrize("seed", range(6))
def test_the_report_is_that_of_a_fresh_study_or_the_run_says_why(tmp_path, monkeypatch, seed):
    skip_slow_parts(monkeypatch)
    monkeypatch.setattr("punctum.study.gold.comparison.compared_if_grouped", lambda *_: None)
    lab = Lab(tmp_path, seed)
    actions = [lab.add, lab.edit, lab.copy, lab.rename, lab.renumber, lab.delete, lab.set]
    actions += [lab.interrupt, lab.correct, lab.correct]
    for _ in range(ROUNDS):
        for _ in range(2):
            lab.pick(actions)()
        if lab.report(lab.out, {}).problems:
            # Only a doubt that a person must settle stops it. This user starts those over.
            left_out = pd.read_csv(lab.out / "left_out.csv", index_col="image")["reason"]
            doubts = left_out[~left_out.str.startswith("A copy")]
            assert doubts.str.contains("no longer in the folder|has changed since|identical").all()
            assert not set(doubts.index) & set(pd.read_csv(lab.out / "images.csv")["image"])
            lab.programs[0].change(
                lambda record, gone=doubts.index: record.with_specimens(
                    image for image in record.specimens if image.name not in gone
                )
            )
            for name in doubts.index[doubts.str.contains("identical")]:
                (lab.source / name).unlink()
            kept = {image.id for image in lab.programs[0].specimens}
            lab.work = {key: changes for key, changes in lab.work.items() if key in kept}
            lab.add()
            assert not lab.report(lab.out, {}).problems
        pd.testing.assert_frame_equal(pd.read_csv(lab.out / "images.csv"), lab.fresh_images())
