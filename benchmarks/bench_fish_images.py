"""Outlining tumours and finding foci."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from harness import Row, data_dir, seconds
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from skimage.io import imread

from punctum.fish.foci import detect, find_objects
from punctum.fish.foci.segmentation import segment
from punctum.fish.foci.signal import Signal
from punctum.fish.foci.threshold import choose_threshold, survey
from punctum.fish.larvae import simulate_larva
from punctum.fish.registration import Registration, register

NOISE = 10.0
BY_EYE = 8500  # The threshold that follows the real tumours, as a model saw them.
CELLS = Path(__file__).parents[1] / "tests" / "fish" / "foci" / "xenograft_cells.csv"
THRESHOLDS = 100 + NOISE * np.geomspace(2, 100, 16)


def measure() -> Iterator[Row]:
    yield from speed()
    if (folder := data_dir()) is None:
        return
    labels = pd.read_csv(folder / "fish" / "landmarks.csv", index_col="file")
    images = {name: imread(folder / "fish" / name) for name in labels.index}
    found = {name: register(image) for name, image in images.items()}
    yield from planted_foci(found, labels)
    yield from xenografts(folder / "xenografts")


def speed() -> Iterator[Row]:
    larva = simulate_larva(0, angle=25, bend=20, shape=(2048, 2048))
    ours = seconds(lambda: detect(larva.fluorescence, register(larva.brightfield)))
    what = "Mapping a larva and finding its foci"
    yield Row(what, ours, "s", at_most=1, method="4 megapixels.", headline=True)


def point(label: pd.Series, name: str) -> np.ndarray:
    return label[[f"{name}_y", f"{name}_x"]].to_numpy(dtype=float)


def plant(
    larva: Registration, yolk: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return an image with glow, a mass, specks and foci; the foci; and where foci may lie."""
    length, shape = larva.length, larva.image_shape
    y, x = np.indices(shape, dtype=np.float32)

    def spot(centre: np.ndarray, sigma: float) -> np.ndarray:
        return np.exp(-((y[:, :1] - centre[0]) ** 2) / (2 * sigma**2)) * np.exp(
            -((x[:1] - centre[1]) ** 2) / (2 * sigma**2)
        )

    body = cv2.fillPoly(np.zeros(shape, np.float32), [larva.outline[:, ::-1].astype(np.int32)], 1)
    away = np.hypot(y - yolk[0], x - yolk[1]) / length
    lumps = cv2.GaussianBlur(rng.standard_normal(shape, dtype=np.float32), (0, 0), 0.008 * length)
    glow = body * (0.1 + (away < 0.065) * (1 + 0.1 * lumps / lumps.std()))
    signal = rng.uniform(8, 30) * NOISE * cv2.GaussianBlur(glow, (0, 0), 0.006 * length)
    signal += rng.choice([0, 100, 1000]) * NOISE * spot(yolk, 0.012 * length)
    foci: list[np.ndarray] = []
    while len(foci) < 12:
        on_body = larva.template.from_body([rng.uniform((0.15, 0.03), (0.85, 0.95))])
        place = larva.to_image(on_body)[0]
        clear = all(np.hypot(*(place - other)) > max(0.025 * length, 7) for other in foci)
        framed = (place > 5).all() and (place < np.subtract(shape, 5)).all()
        if clear and framed and np.hypot(*(place - yolk)) > 0.05 * length:
            foci.append(place)
    specks = larva.to_image(np.c_[rng.choice([25, 180], 4), rng.uniform(0, 500, 4)])
    for place in [*foci, *specks]:
        sigma = max(rng.uniform(0.002, 0.005) * length, 1)
        signal += NOISE * np.exp(rng.uniform(np.log(6), np.log(60))) * spot(place, sigma)
    image = 100 + signal + np.sqrt(NOISE**2 + signal) * rng.standard_normal(shape)
    return image.astype(np.uint16), np.array(foci), (body > 0) & (away > 0.04)


def errors(found: np.ndarray, truth: np.ndarray, length: float) -> np.ndarray:
    """Count hits, false foci and misses, pairing found and true foci one to one."""
    near = np.linalg.norm(found.reshape(-1, 1, 2) - truth, axis=-1) < max(0.01 * length, 3)
    hits = near[linear_sum_assignment(near, maximize=True)].sum()
    return np.array([hits, len(found) - hits, len(truth) - hits])


def f1(counts: np.ndarray) -> float:
    return 2 * counts[0] / (counts[0] + counts.sum())


def thresholded(smooth: np.ndarray, allowed: np.ndarray, threshold: float) -> np.ndarray:
    centres = cv2.connectedComponentsWithStats((smooth > threshold).astype(np.uint8))[3][1:, ::-1]
    return centres[allowed[tuple(centres.round().astype(int).T)]]


def planted_foci(found: dict[str, Registration], labels: pd.DataFrame) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    sources, peer = defaultdict(lambda: np.zeros(3)), np.zeros((len(THRESHOLDS), 3))
    for name, larva in list(found.items()) * 2:
        image, truth, allowed = plant(larva, point(labels.loc[name], "yolk"), rng)
        foci = detect(image, larva)[["y", "x"]].to_numpy()
        sources[name.split("_")[0]] += errors(foci, truth, larva.length)
        smooth = ndimage.gaussian_filter(image.astype(np.float32), max(0.002 * larva.length, 0.7))
        peer += [errors(thresholded(smooth, allowed, t), truth, larva.length) for t in THRESHOLDS]
    ours = sum(sources.values())
    method = (
        f"{ours[0] + ours[2]:.0f} simulated foci of 6 to 60 noise SDs, with yolk glow, a mass and "
        f"specks, on larvae that guided the method. The worst of their {len(sources)} sources: "
        f"{min(map(f1, sources.values())):.3f}."
    )
    yield Row("F1 of foci planted on real larvae", f1(ours), "", 0.95, method=method, headline=True)
    wrong, peer_wrong = ours[1:].sum(), peer[:, 1:].sum(1).min()
    method = (
        f"{wrong:.0f} against {peer_wrong:.0f}. The baseline is our own: the best threshold for "
        "these images, after smoothing, told where the body and the mass are."
    )
    yield Row(
        "Errors in foci, over those of one threshold",
        wrong / peer_wrong,
        at_most=0.5,
        method=method,
    )


def xenografts(folder: Path) -> Iterator[Row]:
    names = [path.name.removesuffix(" bn.tif") for path in sorted(folder.glob("* bn.tif"))]
    images = [[imread(folder / f"{name} {word}.tif") for word in ("bn", "gfp")] for name in names]
    signals = [Signal.of(gfp, register(brightfield)) for brightfield, gfp in images]
    surveys = [survey(signal) for signal in signals]
    threshold, cells = choose_threshold(surveys), pd.read_csv(CELLS)

    def mass_area(image: np.ndarray, larva: Registration) -> float:
        found = find_objects(image, larva, threshold=threshold.level)
        return found.loc[found["kind"] == "mass", "area"].sum()

    off, moved, scaled, counts = [], [], [], []
    for name, (brightfield, gfp), signal, own in zip(names, images, signals, surveys, strict=True):
        mass, *foci = (o for o in segment(signal, threshold, own.spots, "yolk") if o.counts())
        area, centre = len(mass.pixels), mass.pixels.yx.mean(axis=0)[::-1].tolist()
        pieces = ndimage.label(ndimage.gaussian_filter(gfp.astype(float), 1) > BY_EYE)[0]
        areas = np.bincount(pieces.ravel())[1:]
        off.append(area / areas[areas > 1000].sum())
        moved += [mass_area(f(gfp), register(f(brightfield))) / area for f in (np.fliplr, np.rot90)]
        for scale in (0.25, 0.5, 1.35, 2):
            copy = cv2.warpAffine(gfp, cv2.getRotationMatrix2D(centre, 0, scale), gfp.shape[::-1])
            scaled.append(mass_area(copy, signal.registration) / area / scale**2)
        seen = cells[cells["image"] == name]
        peaks = np.reshape([focus.peak for focus in foci], (-1, 1, 2))
        near = np.linalg.norm(peaks - seen[["y", "x"]].to_numpy(), axis=-1) < 5
        false = ~near[:, seen["seen"] != "glow"].any(axis=1)
        missed = ~near[:, seen["seen"] == "cell"].any(axis=0)
        counts.append({"found": len(foci), "false": false.sum(), "missed": missed.sum()})
    method = (
        f"Ten tumours of one experiment, which guided the method. A model chose {BY_EYE:,} counts "
        f"by looking at them; the automatic threshold is {threshold.level:,.0f}."
    )
    for what, ratios, most, how, headline in (
        ("against a chosen threshold", off, 15, method, True),
        ("when mirrored or turned", moved, 2, "The same ten.", False),
        ("when scaled 0.25 to 2 times in width", scaled, 10, "The same ten.", True),
    ):
        worst = 100 * np.abs(np.subtract(ratios, 1)).max()
        yield Row(f"Greatest error of a mass's area {what}", worst, "%", None, most, how, headline)
    plain, unsure = ((cells["seen"] == word).sum() for word in ("cell", "unsure"))
    images = pd.DataFrame(counts)
    total, worst = images.sum(), images.loc[images["false"].idxmax()]
    method = (
        f"Model-labelled; {unsure} unsure spots count neither way. The worst image: "
        f"{worst['false']} of {worst['found']}. No other source has labelled foci."
    )
    unit, most = f"of {total['found']}", total["found"] / 10
    yield Row("False foci in those images", total["false"], unit, None, most, method, headline=True)
    unit, most = f"of {plain}", plain / 10
    yield Row("Plain cells missed in them", total["missed"], unit, None, most, headline=True)
