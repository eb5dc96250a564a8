"""Commands and Python calls: start-up, growth and memory

Each command runs in a new process, from its files to its report, so imports and any first-call
compilation count. The Python call is the core of the same job, in a running process.

    python benchmarks/bench_commands.py gold vegf

times only those commands, on their usual input. PUNCTUM_CLOCK=cpu suits a busy machine.
"""

import compileall
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from harness import Row, seconds, speedup

import punctum
from punctum import fish, gold, receptors, vegf
from punctum.base.text import count_of
from punctum.io.scenarios import write_scenario

PUNCTUM = Path(sys.executable).with_name("punctum")
SCALES = {"small": 0.1, "usual": 1, "ten times": 10}
MEMORY_CAP = 2 * 1024**3
# Started from a bare process, since a child inherits its parent's peak memory.
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
LISTING = """
from timeit import timeit
from npe2 import PluginManifest
print(timeit(lambda: PluginManifest.from_distribution("napari-punctum"), number=1))
"""
# Runs a command, and then writes the imports of all the libraries' modules that it loaded.
LOADED = """
import sys
from punctum.cli import app
app(sys.argv[2:], standalone_mode=False)
with open(sys.argv[1], "w") as script:
    for name, module in list(sys.modules.items()):
        spec = vars(module).get("__spec__")
        ours = name.partition(".")[0] in {"punctum", *sys.stdlib_module_names}
        if spec and spec.name == name and spec.has_location and not ours:
            print(f"__import__({name!r})", file=script)
"""


@dataclass(frozen=True)
class Case:
    size: str
    arguments: list
    call: Callable[[], object]


def gold_case(folder: Path, scale: float) -> Case:
    side, count = round(2650 * scale**0.5), round(400 * scale)
    image = gold.simulate_micrograph((side, side), 14, seed=71, n_particles=count).image
    tifffile.imwrite(folder / "cell.tif", image)

    def call() -> object:
        points = gold.detect(image, 14)
        return gold.footprints(points, gold.cluster(points))

    return Case(f"{side} px square", [folder / "cell.tif", "--diameter", "14px"], call)


def fish_case(folder: Path, scale: float) -> Case:
    larvae = [fish.simulate_larva(seed=70 + n) for n in range(round(12 * scale))]
    for n, larva in enumerate(larvae):
        tifffile.imwrite(folder / f"larva{n}_bf.tif", larva.brightfield)
        tifffile.imwrite(folder / f"larva{n}_gfp.tif", larva.fluorescence)

    def call() -> object:
        return [fish.detect(one.fluorescence, fish.register(one.brightfield)) for one in larvae]

    return Case(count_of(len(larvae), "larva", "larvae"), [folder], call)


def compare_case(folder: Path, scale: float) -> Case:
    random, count, groups = np.random.default_rng(72), round(750 * scale), []
    for name, shift in (("a", 0), ("b", 15)):
        x = random.normal(np.where(random.random(count) < 0.7, 130, 360 + shift), 20)
        larva = random.integers(round(65 * scale), size=count)
        groups.append(pd.DataFrame({"y": random.normal(103, 5, count), "x": x, "fish": larva}))
        groups[-1].to_csv(folder / f"{name}.csv", index=False)
    files = [folder / "a.csv", folder / "b.csv"]
    return Case(f"{count:,} foci a group", files, lambda: fish.compare(*groups))


def receptors_case(folder: Path, scale: float) -> Case:
    counts = np.random.default_rng(73).lognormal(7, 0.8, round(30_000 * scale))
    pd.DataFrame({"VEGFR1": counts}).to_csv(folder / "cells.csv", index=False)

    def call() -> object:
        return receptors.low_bin_search(counts), receptors.fit_mixture(counts)

    return Case(f"{len(counts):,} cells", [folder / "cells.csv", "--channel", "VEGFR1"], call)


def vegf_case(folder: Path, scale: float) -> Case:
    counts = np.random.default_rng(74).lognormal(7, 0.8, (2, round(100_000 * scale)))
    scenario = vegf.Scenario(tumour_ec=vegf.Receptors(*counts))
    write_scenario(scenario, folder / "cells.json")
    return Case(
        f"{counts.shape[1]:,} cells", [folder / "cells.json"], lambda: vegf.simulate(scenario)
    )


CASES = {
    "gold": gold_case,
    "fish": fish_case,
    "compare": compare_case,
    "receptors": receptors_case,
    "vegf": vegf_case,
}


def run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def process_seconds(*command: object) -> float:
    """Return a program's wall time, or with PUNCTUM_CLOCK=cpu its CPU time, with its workers'."""
    before = os.times()
    run(*command)
    after = os.times()
    if os.environ.get("PUNCTUM_CLOCK") == "cpu":
        return sum(after[2:4]) - sum(before[2:4])
    return after.elapsed - before.elapsed


def over_imports(name: str, repeats: int = 3, scale: float = 1) -> Row:
    """Time a first run on the usual input, in turn with a program that only imports."""
    compileall.compile_dir(Path(punctum.__file__).parent, quiet=1)  # As installing does.
    with tempfile.TemporaryDirectory() as inputs, tempfile.TemporaryDirectory() as results:
        case, imports = CASES[name](Path(inputs), scale), Path(results, "imports.py")
        command = [name, *case.arguments, "--out"]
        # In one process, so that what only the workers would load is seen too.
        alone = ["env", "LOKY_MAX_CPU_COUNT=1", sys.executable]
        run(*alone, "-c", LOADED, imports, *command, Path(results, "listed"))
        ours, bare = np.min(
            [
                (
                    process_seconds(PUNCTUM, *command, Path(results, str(repeat))),
                    process_seconds(sys.executable, imports),
                )
                for repeat in range(repeats)
            ],
            axis=0,
        )
    method = f"{ours:.3g} s against {bare:.3g} s for a new Python that imports the same modules"
    what = f"`punctum {name}`, {case.size}: time over that of importing its libraries"
    return Row(what, ours / bare, "x", at_most=2, method=method)


def ten_times_the_foci() -> Row:
    with tempfile.TemporaryDirectory() as folder:
        usual, large = (compare_case(Path(folder), scale) for scale in (1, 10))
    base, took = seconds(usual.call), seconds(large.call, 2)
    method = f"{took:.3g} s for {large.size}, against {base:.3g} s for {usual.size}"
    return Row("`fish.compare`: time for ten times the foci", took / base, "x", None, 12, method)


def start_up() -> Iterator[Row]:
    ours = seconds(lambda: run(PUNCTUM, "--help"), 5)
    peer = seconds(lambda: run(sys.executable, "-c", "import pandas"), 5)
    yield speedup("`punctum --help` against importing pandas", ours, peer, 1)
    took = float(run(sys.executable, "-c", LISTING))
    yield Row("Listing the plugin", took, "s", at_most=0.1, method="Reading its manifest")


def growth(name: str) -> Iterator[Row]:
    for label, scale in SCALES.items():
        with tempfile.TemporaryDirectory() as folder:
            case, start = CASES[name](Path(folder), scale), time.perf_counter()
            command = [PUNCTUM, name, *case.arguments, "--out", Path(folder) / "out"]
            peak_mb = int(run(sys.executable, "-c", MEASURED, *command)) / 1024
            took = time.perf_counter() - start
        call = seconds(case.call, 1 if scale > 1 else 2)
        method = f"Largest process {peak_mb:,.0f} MB. Python call {call:.2g} s"
        what = f"`punctum {name}`, {label}: {case.size}"
        headline = label == "usual" and name in ("gold", "fish")
        yield Row(what, took, "s", method=method, headline=headline)


def refusals() -> Iterator[Row]:
    """Files past each reader's limit. They are sparse, so they take no room."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tifffile.imwrite(folder / "huge.tif", shape=(50_000, 50_000), dtype="uint8")
        for ending in ("csv", "fcs", "json"):
            with (folder / f"huge.{ending}").open("wb") as file:
                file.truncate(5 * 1024**3)
        for command, ending, *options in (
            ("gold", "tif", "--diameter", "9px"),
            ("compare", "csv"),
            ("receptors", "fcs", "--channel", "PE"),
            ("vegf", "json"),
        ):
            start = time.perf_counter()
            done = subprocess.run(
                [PUNCTUM, command, folder / f"huge.{ending}", *options, "--out", folder / "out"],
                capture_output=True,
                text=True,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP,) * 2),
            )
            refused = done.returncode == 1 and "limit" in done.stderr
            took = time.perf_counter() - start if refused else np.inf
            what = f"`punctum {command}` refuses a .{ending} file past its limit"
            yield Row(what, took, "s", at_most=5, method="Under a memory cap of 2 GB")


def measure() -> Iterator[Row]:
    yield from start_up()
    yield from refusals()
    for name in CASES:
        yield over_imports(name)
        if name == "fish":  # The other commands' usual input is one specimen too.
            yield over_imports(name, scale=SCALES["small"])
        yield from growth(name)
    yield ten_times_the_foci()


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        row = over_imports(name, repeats=2)
        print(f"{row.what}: {row.value:.2f}. {row.method}", flush=True)
