"""Studies: from a folder of micrographs to the report

The command runs as users run it, in a new process, so its start-up is counted.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import tifffile
from harness import Row, seconds

from punctum.gold.micrographs import simulate_micrograph
from punctum.spatial import corrections
from punctum.study import open_study
from punctum.study.gold import pipeline as gold

PAPER_IMAGES, PAPER_SHAPE, PAPER_PIXEL_NM = 81, (2650, 2650), 1 / 1.448
DIAMETER_PX = 10 / PAPER_PIXEL_NM
PARTICLES = 400
# Small images leave the study's own work, which is what could grow faster than linearly, in view.
SMALL_SHAPE, SMALL_PARTICLES = (400, 400), 60


def write_folder(folder: Path, image: np.ndarray, count: int) -> Path:
    """Save ``count`` different shifts of an image, in three groups."""
    for n in range(count):
        path = folder / f"group {n % 3}" / f"{n}.tif"
        path.parent.mkdir(parents=True, exist_ok=True)
        scale = {"resolution": (1 / PAPER_PIXEL_NM,) * 2, "metadata": {"unit": "nm"}}
        tifffile.imwrite(path, np.roll(image, divmod(n, 30), (0, 1)), imagej=True, **scale)
    return folder


def run_command(folder: Path) -> tuple[float, float]:
    """Return the command's seconds, and the peak MB of all its processes together."""
    start, peak = time.perf_counter(), 0
    arguments = ["gold", folder, "--diameter", "10nm", "--out", folder / "out"]
    command = [sys.executable, "-c", "from punctum.cli import app; app()", *arguments]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
    if process.returncode:
        raise RuntimeError(f"punctum gold failed on {folder}")
    return time.perf_counter() - start, peak / 1e6


def paper_study(scratch: Path) -> Iterator[Row]:
    image = simulate_micrograph(PAPER_SHAPE, DIAMETER_PX, n_particles=PARTICLES, strip=False).image
    folder = write_folder(scratch, image, PAPER_IMAGES)
    ours, _ = run_command(folder)
    what = f"{PAPER_IMAGES} images of 2650 x 2650 px, from folder to report"
    method = f"The command, on simulated images of {PARTICLES} particles."
    yield Row(what, ours, "s", at_most=25, method=method, headline=True)
    found = pd.read_csv(folder / "out/images.csv")["particles"].mean()
    yield Row("Particles found in that run, per planted one", found / PARTICLES, "", 0.98, 1.02)
    again = run_command(folder)[0]
    method = f"{again:.1f} s against {ours:.0f} s."
    yield Row(
        "Running it again, as a share of the first run",
        again / ours,
        "",
        at_most=0.2,
        method=method,
    )

    study = open_study(folder / "out")
    entries = iter(study.specimens)

    def load_next() -> None:
        entry = next(entries)
        gold.DETECTOR.read(entry, study.settings)
        gold.results(study, names=[entry.name])

    yield Row("Loading and clustering the next image", seconds(load_next), "s", at_most=0.5)
    name = study.specimens[0].name
    edit = seconds(lambda: study.edit_points(name, lambda now: corrections.add(now, [[5, 5]])))
    yield Row("Saving one correction", edit, "s", at_most=0.2)


def growth(scratch: Path) -> Iterator[Row]:
    image = simulate_micrograph(
        SMALL_SHAPE, DIAMETER_PX, n_particles=SMALL_PARTICLES, strip=False
    ).image
    few, many = (
        run_command(write_folder(scratch / str(count), image, count))
        for count in (PAPER_IMAGES, 10 * PAPER_IMAGES)
    )
    for index, (what, unit, limit) in enumerate([("Time", "s", 10), ("Peak memory", "MB", 1.2)]):
        yield Row(
            f"{what} for 810 images over that for 81",
            many[index] / few[index],
            "x",
            at_most=limit,
            method=f"{many[index]:.0f} {unit} against {few[index]:.0f} {unit}, at 400 x 400 px.",
        )


def measure() -> Iterator[Row]:
    for part in (paper_study, growth):
        with tempfile.TemporaryDirectory() as scratch:
            yield from part(Path(scratch))
