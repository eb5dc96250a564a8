"""A new kind of study is its own code and one line of the registry, and a measure is one entry."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import tifffile
from experiments import column, plant, run, skip_slow_parts

from punctum.base.settings import Settings
from punctum.store.batch import Detection, Detector
from punctum.store.discover import Found
from punctum.store.specimen import Specimen
from punctum.store.workers import Workers
from punctum.study import registry
from punctum.study.gold import comparison, measures, report
from punctum.study.kind import Kind
from punctum.study.measures import Measure
from punctum.study.output import Output
from punctum.study.run import Run, run_study


@dataclass(frozen=True)
class Plate(Specimen):
    brightest: int = 0


def find_colonies(plate, images, settings, progress):
    y, x = np.nonzero(images["image"])
    return Detection(
        pd.DataFrame({"y": y, "x": x, "score": 2.0}), 1, {"brightest": int(images["image"].max())}
    )


def colony_output(selection, request):
    rows = [(p.name, len(p.counted(0)), p.brightest) for p in selection.specimens]
    return Output(
        "Colonies", "", {"plates": pd.DataFrame(rows, columns=["image", "colonies", "brightest"])}
    )


PLATES = Kind(
    name="plates",
    specimen_type=Plate,
    settings_types=(Settings,),
    replicate_column="dish",
    find=lambda record, source, listing, findings: [
        Found(name, {"image": path}) for name, path in listing.ending_in([".tif"]).items()
    ],
    detector=Detector(
        1, lambda plate, _: {"image": tifffile.imread(plate.image_paths["image"])}, find_colonies
    ),
    cells=lambda plate, settings: {"colonies": len(plate.counted(0))},
    output=colony_output,
    write_sample=lambda folder: {},
)


def test_a_new_kind_runs_from_files_to_tables(tmp_path, monkeypatch):
    monkeypatch.setitem(registry.KINDS, "plates", ("Colonies", lambda: PLATES))
    for count in (2, 3):
        tifffile.imwrite(tmp_path / f"{count}.tif", 7 * np.eye(count, 9, dtype=np.uint8))
    run_study(PLATES, Run(tmp_path, tmp_path / "out", workers=Workers(1)))
    assert pd.read_csv(tmp_path / "out/plates.csv").to_numpy().tolist() == [
        ["2.tif", 2, 7],
        ["3.tif", 3, 7],
    ]


def test_a_new_measure_is_tabulated_in_its_unit_and_compared(tmp_path, monkeypatch):
    skip_slow_parts(monkeypatch)
    width = Measure(
        "width", "Width", "", lambda r: np.ptp(r.particles["x"]), power=1, compared="linear"
    )
    monkeypatch.setattr(measures, "COUNTS", (*measures.COUNTS, width))
    for module in (report, comparison):
        monkeypatch.setattr(module, "COMPARED", (*measures.COMPARED, width))
    counts = {"a/1.tif": 2, "a/2.tif": 3, "b/1.tif": 4, "b/2.tif": 5}
    run(plant(tmp_path / "in", counts, pixel_size_nm=2), tmp_path / "out", "--diameter", "10px")
    assert list(column(tmp_path / "out", "width_nm").values()) == pytest.approx(
        [56, 112, 168, 168], abs=2
    )
    pairs = pd.read_csv(tmp_path / "out/group_comparison.csv", index_col="measure")
    assert pairs.loc["width_nm", "difference"] == pytest.approx(84, abs=2)
