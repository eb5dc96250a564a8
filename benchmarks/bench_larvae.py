"""Finding and registering larvae."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
import pandas as pd
from harness import Row, data_dir, seconds
from skimage.io import imread

from punctum.fish import find_larvae, register, simulate_dish
from punctum.fish.bodies.looks import Look
from punctum.fish.planes import project

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import labelled_larvae

PROBES = np.array([(104, 33), (80, 60), (120, 120), (85, 180), (110, 270), (105, 350), (100, 440)])
LENGTH = "% of length"
FEWEST_IN_A_SOURCE = 5


def measure() -> Iterator[Row]:
    yield from simulated()
    if (folder := data_dir()) is not None:
        yield from dishes(folder)
        yield from singles(folder)
        yield from invariance(folder / "fish")


def simulated() -> Iterator[Row]:
    method = "Simulated, like the training images: no measure of real ones."
    for look in get_args(Look):
        right = 0
        for seed in range(5):
            dish = simulate_dish(seed, look=look)
            found = [larva for larva in find_larvae(dish.image) if not larva.doubtful]
            for truth in dish.larvae:
                shifts = [larva.to_template(truth.to_image(PROBES)) - PROBES for larva in found]
                right += any(np.hypot(*shift.T).max() < 0.05 * 500 for shift in shifts)
        yield Row(f"Right and trusted: {look}", right, "of 50", method=method)
        method = ""


def dishes(folder: Path) -> Iterator[Row]:
    image = imread(folder / "dishes" / "frame_34.jpg")
    taken = seconds(lambda: find_larvae(image))
    method = "1.2 megapixels, with much debris."
    yield Row("Mapping a dish of ten", taken, "s", at_most=2, method=method, headline=True)
    outlines, fits = labelled_larvae.dishes(folder)
    clear, trusted = outlines[outlines["clear"]], fits[fits["trusted"]]
    method = (
        f"{len(clear)} slender larvae that touch no other, in 35 dishes from one lab "
        "(j0rd1smit/CS4245_cv_project_zebra_fish), which guided the method."
    )
    found = 100 * clear["found"].mean()
    yield Row("Larvae apart in a dish, found", found, "%", 95, method=method)
    yield Row("Larvae apart in a dish, trusted", 100 * clear["trusted"].mean(), "%", 85)
    dish = outlines.groupby("file")["found"].agg(["mean", "sum", "size"]).sort_values("mean")
    method = (
        f"All {len(outlines)}, with the dead and the heaped, in {len(dish)} dishes from one lab, "
        f"which guided the method. The worst dish: {dish['sum'].iloc[0]} of {dish['size'].iloc[0]}."
    )
    found = 100 * outlines["found"].mean()
    yield Row("Larvae in a dish, found", found, "%", method=method, headline=True)
    method = (
        f"Of {len(trusted)}. An end lies over 5% of the length outside the outline, or the fit "
        "spans under 70% of it."
    )
    yield Row("Trusted fits that are wrong", 100 * trusted["wrong"].mean(), "%", None, 2, method)
    yield Row("Fits on no outlined larva", fits["stray"].sum(), f"of {len(fits)}")


def singles(folder: Path) -> Iterator[Row]:
    table = labelled_larvae.single_larvae(folder)
    right, trusted = table["right"], table["trusted"]
    method = (
        f"{right.sum()} of {len(table)} model-labelled larvae, which guided the method; two are in "
        "fluorescence alone. The belly is right, and both ends are within 5% of the length."
    )
    yield Row("Single larvae right", 100 * right.mean(), "%", 92, method=method, headline=True)
    sources = table.groupby("source")["right"].agg(["mean", "sum", "size"]).sort_values("mean")
    worst = sources[sources["size"] >= FEWEST_IN_A_SOURCE].iloc[0]
    small = sources[sources["size"] < FEWEST_IN_A_SOURCE]
    method = (
        f"{worst['sum']:.0f} of {worst['size']:.0f}, among sources of {FEWEST_IN_A_SOURCE} larvae "
        f"or more. The {len(small)} smaller ones have {small['sum'].sum()} of "
        f"{small['size'].sum()} right."
    )
    what = "Single larvae right, in the worst source"
    yield Row(what, 100 * worst["mean"], "%", method=method, headline=True)
    yield Row("Single larvae right and trusted", 100 * (right & trusted).mean(), "%", 75)
    method = "Wrong, yet not marked as doubtful."
    unnoticed, unit = (~right & trusted).sum(), f"of {len(table)}"
    yield Row("Single larvae wrong and trusted", unnoticed, unit, None, 0, method, headline=True)
    for part in labelled_larvae.PARTS:
        yield Row(f"Median {part} error", 100 * table[part].median(), LENGTH, at_most=2)
    names = pd.read_csv(folder / "larvae" / "should_flag.csv")["file"]
    paths = [folder / "fish" / "dorsal_view_bf.png", *(folder / "larvae" / n for n in names)]
    passed = sum(not larva.doubtful for path in paths for larva in find_larvae(imread(path)))
    yield Row("Dead, rolled and unhatched larvae trusted", passed, f"of {len(paths)}", at_most=0)


def invariance(folder: Path) -> Iterator[Row]:
    rng, shifts = np.random.default_rng(0), []
    for name in pd.read_csv(folder / "landmarks.csv").dropna()["file"]:
        plane = project(imread(folder / name), "brightfield").astype(np.float32)
        if (larva := register(plane)).doubtful:
            continue
        for _ in range(2):
            scale = rng.uniform(0.6, 1.4) if larva.length > 300 else rng.uniform(1, 2)
            turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), scale)[:, :2]
            turn *= (1, rng.choice([-1, 1]))
            corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * plane.shape[::-1] @ turn.T
            size = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
            moved = register(cv2.warpAffine(plane, np.c_[turn, -corners.min(0)], size))
            xy = larva.to_image(PROBES)[:, ::-1] @ turn.T - corners.min(0)
            shifts.append(np.hypot(*(moved.to_template(xy[:, ::-1]) - PROBES).T))
    percent = 100 * np.array(shifts) / 500
    method = f"{len(PROBES)} points in each of {len(shifts)} turned, mirrored and rescaled copies."
    what = "Shift of template points in a transformed larva"
    yield Row(f"{what}, median", np.median(percent), LENGTH, at_most=1, method=method)
    yield Row(f"{what}, 95th percentile", np.percentile(percent, 95), LENGTH, at_most=1)
    yield Row(f"{what}, greatest", percent.max(), LENGTH)
