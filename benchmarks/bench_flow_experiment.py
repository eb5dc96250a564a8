"""A whole flow experiment."""

# FlowCal 1.3.1 fails on this NumPy, so FLOWCAL_PYTHON names a Python that has it
# with NumPy 1.23 and SciPy 1.10.

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import CPU_CLOCK, Row, data_dir, seconds, speedup

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from flow_files import BEAD_LEVELS, bead_signal, write_fcs

PUNCTUM = Path(sys.executable).with_name("punctum")
N_WELLS, N_EVENTS = 96, 100_000
# Started from a bare process, since a child inherits its parent's peak memory.
MEASURED = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ |= {"XDG_DATA_HOME": name, "MPLBACKEND": "Agg"}
        if (data := data_dir()) and (python := os.environ.get("FLOWCAL_PYTHON")):
            yield from against_flowcal(python, data / "flowcal", folder)
        sheet = write_plate(folder)
        plate = f"{N_WELLS} tubes of {N_EVENTS:,} events"
        yield dragged_gate(sheet, plate)
        took, peak = measured(PUNCTUM, "receptors", sheet, "--out", folder / "plate")
        method = f"The command, with one gate: {took:.0f} s in all"
        yield Row(f"Memory for {plate}", peak, "MB", at_most=2000, method=method)


def measured(*command: object) -> tuple[float, float]:
    """Return a command's seconds and its peak memory in MB."""
    words = [sys.executable, "-c", MEASURED, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    wall, cpu, peak = map(float, done.stdout.split())
    return cpu if CPU_CLOCK else wall, peak


def against_flowcal(python: str, source: Path, folder: Path) -> Iterator[Row]:
    sheet = pd.read_csv(source / "samples.csv")
    lots = sheet.drop_duplicates("beads")
    ids = {name: f"B{number}" for number, name in enumerate(lots["beads"])}
    instrument = {
        "ID": "I",
        "Forward Scatter Channel": "FSC",
        "Side Scatter Channel": "SSC",
        "Fluorescence Channels": "FL1, FL2, FL3",
        "Time Channel": "TIME",
    }
    beads = {
        "ID": list(ids.values()),
        "Instrument ID": "I",
        "File Path": [str(source / name) for name in ids],
        "FL1 MEF Values": lots["bead_levels"].tolist(),
        "Gate Fraction": 0.85,
        "Clustering Channels": "FL1, FL3",
    }
    samples = {
        "ID": [f"S{number}" for number in sheet.index],
        "Instrument ID": "I",
        "Beads ID": sheet["beads"].map(ids),
        "File Path": [str(source / name) for name in sheet["file"]],
        "FL1 Units": "MEF",
        "Gate Fraction": 0.85,
    }
    with pd.ExcelWriter(folder / "flowcal.xlsx") as book:
        for name, table in (("Instruments", [instrument]), ("Beads", beads), ("Samples", samples)):
            pd.DataFrame(table).to_excel(book, sheet_name=name, index=False)
    ours, _ = measured(PUNCTUM, "receptors", source / "samples.csv", "--out", folder / "out")
    workflow = python, "-m", "FlowCal.excel_ui", "-i", folder / "flowcal.xlsx"
    what = "FlowCal's 12-tube example, from sheet to report, against FlowCal"
    method = "Its spreadsheet workflow, without plots. Ours draws its report's figures."
    yield speedup(what, ours, measured(*workflow)[0], 2, method, headline=True)
    method = "It then draws several for every tube, which is more than Punctum does."
    yield Row("FlowCal's workflow with its plots", measured(*workflow, "-p")[0], "s", method=method)


def write_plate(folder: Path) -> Path:
    rng = np.random.default_rng(0)

    def write(name: str, bound: float) -> str:
        names = ["FSC-A", "SSC-A", *(f"FL{number}" for number in range(9))]
        columns = {channel: rng.lognormal(9, 0.5, N_EVENTS) for channel in names}
        columns["PE"] = bound * rng.lognormal(0, 0.4, N_EVENTS) + rng.normal(300, 60, N_EVENTS)
        return write_fcs(folder / name, columns, SPILLOVER="2,FL0,PE,1,0.01,0.02,1").name

    shared = {
        "channel": "PE",
        "control": write("control.fcs", 0),
        "beads": write_fcs(folder / "beads.fcs", {"PE": bead_signal()}).name,
        "bead_levels": str(BEAD_LEVELS)[1:-1],
    }
    rows = [
        {"file": write(f"{n}.fcs", 300 * (1 + n // 8)), "condition": 2 ** (n // 8), **shared}
        for n in range(N_WELLS)
    ]
    pd.DataFrame(rows).to_csv(folder / "plate.csv", index=False)
    return folder / "plate.csv"


def dragged_gate(sheet: Path, plate: str) -> Row:
    import napari
    from qtpy.QtWidgets import QApplication

    from punctum.panels.kit import open_panel
    from punctum.panels.kit.worker import wait_until_idle
    from punctum.receptors import Axis, Polygon

    def box(side: float) -> Polygon:
        corners = (2000, 2000), (side, 2000), (side, side), (2000, side)
        return Polygon(Axis("FSC-A", "log"), Axis("SSC-A", "log"), corners)

    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    panel = open_panel(viewer, "Receptors")
    panel.sources.open_files([sheet])
    wait_until_idle()
    panel.stage.turn_to(panel.gating)
    panel.gating.add_shape(box(30_000), "cells")
    wait_until_idle()
    sides = iter(range(20_000, 30_000, 1000))

    def move() -> None:
        shown, plotted = panel.results.output, panel.gating.plot.drawing
        panel.gating.reshape("cells", box(next(sides)))
        while panel.results.output is shown or panel.gating.plot.drawing is plotted:
            QApplication.instance().thread().msleep(2)
            QApplication.processEvents()
        panel.gating.plot.draw()

    took = seconds(move, 5)
    panel.cancel()
    viewer.close()
    method = "From letting go to the new count and the redrawn plot"
    return Row(
        f"The tube on view follows a gate, in {plate}", took, "s", at_most=0.2, method=method
    )
