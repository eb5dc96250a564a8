"""The window: how soon it follows, and how long our work blocks it

Needs a display, or xvfb-run. Layers are not painted, since that time is napari's and the graphics
card's. A block is the longest wait of a 5 ms timer on the main thread, on a second run of the job.

    xvfb-run -a python benchmarks/bench_window.py Study "Gold particles"

times only the opening of those panels.
"""

import compileall
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from itertools import cycle, pairwise, product
from pathlib import Path

import numpy as np
import tifffile
from harness import Row

import punctum

BLOCK_LIMIT_S = 0.2
SAMPLE = "Try the sample"
PANEL_BUTTONS = {
    "Domain fit": [SAMPLE, "Fit every image", "Find k groups"],
    "Fish metastases": [SAMPLE, "Flip belly"],
    "Compare groups": [SAMPLE, "Compare"],
    "Pattern simulator": ["Simulate"],
    "Receptors": ["Analyse"],
    "VEGF simulation": ["Reset parameters"],
}
# In a new process, with nothing loaded beforehand. Each time ends when the window is idle.
FIRST_PANEL = """
import os, sys, time
clock = time.process_time if os.environ.get("PUNCTUM_CLOCK") == "cpu" else time.perf_counter
start = clock()
import napari
from qtpy.QtWidgets import QApplication
viewer = napari.Viewer()
QApplication.processEvents()
started = clock()
viewer.window.add_plugin_dock_widget("napari-punctum", sys.argv[1])
from punctum.panels.kit.worker import wait_until_idle
wait_until_idle()
print(started - start, clock() - started, flush=True)
os._exit(0)
"""


def timed(action: Callable[[], object]) -> tuple[float, float]:
    """Return the seconds until the window is idle again, and its longest block."""
    from qtpy.QtCore import QTimer

    from punctum.panels.kit.worker import wait_until_idle

    wait_until_idle()
    gc.collect()
    ticks, timer = [time.perf_counter()], QTimer(interval=5)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    action()
    wait_until_idle()
    timer.stop()
    ticks.append(time.perf_counter())
    return ticks[-1] - ticks[0], max(b - a for a, b in pairwise(ticks))


def block_row(what: str, action: Callable[[], object], usual: bool = True) -> Row:
    timed(action)
    total, block = timed(action)
    limit = BLOCK_LIMIT_S if usual else None
    return Row(f"{what}: longest block", block, "s", at_most=limit, method=f"{total:.2g} s in all")


def until(signal, action: Callable[[], object]) -> float:
    """Return the seconds from an action to the last time that it raises a signal."""
    times = []
    note = lambda: times.append(time.perf_counter())  # noqa: E731
    signal.connect(note)
    timed(lambda: (note(), action()))
    signal.disconnect(note)
    return times[-1] - times[0]


def gold_rows(viewer) -> Iterator[Row]:
    from punctum.gold.micrographs import simulate_micrograph
    from punctum.panels.kit import open_panel

    panel = open_panel(viewer, "Gold particles")
    random = np.random.default_rng(5)
    for side, count in ((2650, 400), (2650, 2000), (8400, 20_000)):
        image = simulate_micrograph((side, side), 14, seed=9, n_particles=count).image
        timed(lambda image=image: panel.source.use_layer(viewer.add_image(image)))
        panel.form.edit(diameter="14px")
        what = f"Gold particles, {count:,} in {side} px"
        yield block_row(f"{what}, detection to test", panel.detect, count <= 400)
        layer = panel.editor.corrector.points.layer
        add = lambda: layer.add(random.uniform(100, side - 400, 2))  # noqa: B023, E731
        delay = np.median([until(panel.editor.analysed, add) for _ in range(5)])
        yield block_row(f"{what}, edit", add, count <= 2000)
        limit = 0.2 if count <= 2000 else None
        yield Row(
            f"{what}: overlays follow an edit",
            delay,
            "s",
            at_most=limit,
            method="Median of 5, with napari's layer updates",
            headline=count == 2000,
        )
        if count == 2000:
            yield compartments_row(panel, add)
    viewer.window.remove_dock_widget(panel)
    viewer.layers.clear()


def compartments_row(panel, add) -> Row:
    from punctum.io.regions import Outline
    from punctum.store.marked import with_imported
    from punctum.store.regions import with_outlines

    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = np.c_[620 * np.cos(angles), 260 * np.sin(angles)]
    names = cycle(["synapse", "spine", "background"])
    centres = product((660, 1980), range(265, 2650, 530))
    outlines = [
        Outline(name, [ring + centre]) for centre, name in zip(centres, names, strict=False)
    ]

    def divided(now):
        points = now.points.assign(diameter_px=np.array([7.0, 14, 21])[now.points["id"] % 3])
        return with_outlines(with_imported(now, points, {}), outlines)

    panel.form.edit(diameter="7px, 14px, 21px")
    until(panel.editor.analysed, lambda: panel.editor.edit(divided))
    timed(lambda: None)
    return Row(
        "Gold particles, 2,000 with three labels and ten outlines: overlays follow an edit",
        np.median([until(panel.editor.analysed, add) for _ in range(5)]),
        "s",
        at_most=0.2,
        method="Median of 5, with napari's layer updates",
    )


def study_rows(viewer) -> Iterator[Row]:
    from punctum.gold.micrographs import simulate_micrograph
    from punctum.panels.kit import open_panel

    panel = open_panel(viewer, "Study")
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(6):
            image = simulate_micrograph((2650, 2650), 14, seed=seed, n_particles=400).image
            tifffile.imwrite(Path(folder) / f"{seed}.tif", image)
        timed(lambda: panel.open_folder(Path(folder)))
        panel.forms["gold"][0].edit(diameter="14px")
        timed(panel.detect_all)
        steps = [until(panel.review.editor.analysed, lambda: panel.review.go(1)) for _ in range(3)]
        method = "2650 px with 400 particles, until the overlays are up; median of 3"
        yield Row("Study: step to the next image", np.median(steps), "s", None, 0.5, method)
        yield block_row("Study, step", lambda: panel.review.go(1))
        yield block_row("Study, report", panel.make_report)
        yield block_row("Study, export", lambda: panel.results.export_all(Path(folder) / "out"))
    viewer.window.remove_dock_widget(panel)
    viewer.layers.clear()


def sample_rows(viewer) -> Iterator[Row]:
    from qtpy.QtWidgets import QPushButton

    from punctum.panels.kit import open_panel

    for name, buttons in PANEL_BUTTONS.items():
        panel = open_panel(viewer, name)
        if SAMPLE not in buttons and (sample := panel.findChild(QPushButton, SAMPLE)):
            timed(sample.click)
        for text in buttons:
            yield block_row(f"{name}, {text}", panel.findChild(QPushButton, text).click)
        viewer.window.remove_dock_widget(panel)
        viewer.layers.clear()


def first_panel_rows(names: list[str], repeats: int = 3) -> list[Row]:
    compileall.compile_dir(Path(punctum.__file__).parent, quiet=1)  # As installing does.
    rows = []
    for name in names:
        command = [sys.executable, "-c", FIRST_PANEL, name]
        with tempfile.TemporaryDirectory() as empty:  # With no unsaved work to offer again.
            env = os.environ | {"XDG_DATA_HOME": empty}
            times = [subprocess.check_output(command, env=env).split() for _ in range(repeats)]
        napari, ours = np.array(times, float).min(axis=0)
        what = f"{name}, as the first panel: time over that of napari's own start"
        method = f"{ours:.2f} s against {napari:.2f} s, each until the window is idle"
        rows.append(Row(what, ours / napari, "x", at_most=0.5, method=method))
    slowest = max(rows, key=lambda row: row.value)
    return [replace(row, headline=row is slowest) for row in rows]


def rows_in_window() -> Iterator[Row]:
    import napari
    from qtpy.QtWidgets import QOpenGLWidget

    from punctum.panels.kit import dialogs
    from punctum.panels.window import PANELS

    yield from first_panel_rows(list(PANELS))
    dialogs.ask_save_discard_cancel = lambda *_: "discard"
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    viewer.window.main_menu.parent().findChild(QOpenGLWidget).setUpdatesEnabled(False)
    for rows in (sample_rows, study_rows, gold_rows):
        yield from rows(viewer)
    viewer.close()


def measure() -> Iterator[Row]:
    screen = [] if os.environ.get("DISPLAY") or sys.platform != "linux" else ["xvfb-run", "-a"]
    with subprocess.Popen([*screen, sys.executable, __file__], stdout=subprocess.PIPE) as child:
        yield from (Row(*json.loads(line)) for line in child.stdout)
    if child.returncode:
        raise RuntimeError("The window's benchmark failed.")


if __name__ == "__main__":
    for row in first_panel_rows(sys.argv[1:], 1) if sys.argv[1:] else rows_in_window():
        print(json.dumps(astuple(row)), flush=True)
