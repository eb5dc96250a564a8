"""Finding gold particles."""

import sys
import tracemalloc
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import trackpy
from harness import Row, data_dir, seconds, speedup
from scipy import ndimage
from skimage.feature import blob_log

from punctum.gold.detection import detect, find_spots, learn_looks
from punctum.gold.micrographs import simulate_micrograph

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from labelled_gold import by_size, micrographs, other_sources, tally, whole_images
from planted_gold import counts, draw, f1, grouped, matched, scattered
from reviewed_gold import errors, errors_before_and_after, review, study_with_impostors

DIAMETER = 10.0
SIDE = 2650
ALL = 1_000_000  # answers
MONTAGE_SIDE = 16_000
IN_VIEW = "These images guided the method, so expect less on others."
PEER_THRESHOLDS = np.geomspace(0.04, 0.5, 10)


def measure() -> Iterator[Row]:
    trackpy.quiet()
    if (folder := data_dir()) is not None:
        yield from real_images(folder)
        yield from other_labs(folder)
        yield from real_reviews(folder)
    yield from simulated_review()
    yield from hard_cases()
    yield from empty_images()
    yield from speed()
    yield from montage()


def ours(image, diameters, error=1.0):
    return by_size(detect(image, error * diameters), error * diameters)


def inverted(image):
    return (1 - (image - image.min()) / np.ptp(image)).astype(np.float32)


def blob_log_spots(image, diameter):
    """Spots at the one scale that suits the diameter, with the height of each as its score."""
    sigma, values = diameter / 8**0.5, inverted(image)
    options = {"num_sigma": 1, "threshold": PEER_THRESHOLDS[0], "overlap": 1}
    y, x = blob_log(values, sigma, sigma, **options)[:, :2].astype(int).T
    heights = -ndimage.gaussian_laplace(values, sigma)[y, x] * sigma**2
    return pd.DataFrame({"y": y, "x": x, "score": heights})


def best_blob_log(image, truth):
    spots = blob_log_spots(image, DIAMETER)
    return max(f1(counts(spots[spots["score"] > t], truth, DIAMETER)) for t in PEER_THRESHOLDS)


def worst_source(what, totals) -> Row:
    each = ", ".join(f"{source} {f1(total):.3f}" for source, total in totals.items())
    return Row(what, min(map(f1, totals.values())), method=f"{each}.", headline=True)


def real_images(folder: Path) -> Iterator[Row]:
    spots = {
        id(image): [blob_log_spots(image, diameter) for diameter in sizes["diameter_px"]]
        for _, image, sizes, _ in micrographs(folder)
    }
    peers = [
        tally(folder, lambda image, _, t=t: [s[s["score"] > t] for s in spots[id(image)]])
        for t in PEER_THRESHOLDS
    ]
    totals = tally(folder, ours)
    for name, pick, target in (
        ("human labels", lambda totals: totals["human"], 0.97),
        ("whole images", whole_images, 0.955),
    ):
        peer = max(f1(pick(peer)) for peer in peers)
        method = f"Given only the sizes. {IN_VIEW} `blob_log` at its best threshold: {peer:.2f}."
        what = f"F1 on real micrographs, {name}"
        yield Row(what, f1(pick(totals)), "", target, method=method, headline=True)
    del totals["human"]  # they are all from one lab
    yield worst_source("F1 on the worst lab's whole micrographs", totals)
    for error in (0.8, 1.2):
        off = tally(folder, lambda image, sizes, error=error: ours(image, sizes, error))
        yield Row(f"F1 on whole real images, diameters typed {error}x", f1(whole_images(off)))


def other_labs(folder: Path) -> Iterator[Row]:
    labelled = [source for source in other_sources(folder) if len(source[3])]
    tallies = [counts(detect(image, size), labels, size) for _, image, size, labels in labelled]
    method = f"{len(labelled)} images of fiducials, colloids and labelled bacteria. {IN_VIEW}"
    yield Row("F1 on other preparations", f1(sum(tallies)), "", 0.96, method=method, headline=True)
    totals = defaultdict(int)
    for (name, *_), count in zip(labelled, tallies, strict=True):
        totals[name.split("_")[0]] += count
    yield worst_source("F1 on the worst source of other preparations", totals)
    yield Row("F1 on the worst image of other preparations", min(map(f1, tallies)), "", 0.8)
    changes = [
        len(detect(np.rot90(side, turns), size)) / found - 1
        for (_, image, size, _), (_, found, _) in zip(labelled, tallies, strict=True)
        for side, turns in product((image, image[::-1]), range(4))
    ]
    yield Row("Count changed by a turn or a mirror", 100 * np.abs(changes).max(), "%", at_most=1)
    empty = [image for _, image, _, labels in other_sources(folder) if labels.empty]
    most = max(len(detect(image, diameter)) for image, diameter in product(empty, range(3, 14)))
    method = f"The most in any of {len(empty)} images, at each diameter from 3 to 13 px."
    yield Row("Particles in a real image without gold", most, at_most=5, method=method)


def real_reviews(folder: Path) -> Iterator[Row]:
    studies = defaultdict(list)
    for lab, image, sizes, labels in micrographs(folder):
        pixels = sizes.set_index("diameter_nm")["diameter_px"]
        size = labels["diameter_nm"].map(pixels) if len(sizes) > 1 else pixels.iloc[0]
        studies[lab].append((find_spots(image, pixels), labels.assign(diameter_px=size)))
    for name, image, size, labels in other_sources(folder):
        if len(labels):
            truth = labels.assign(diameter_px=size)
            studies[name.split("_")[0]].append((find_spots(image, size), truth))
    # A study of one or two images has too few spots to review.
    studies = {lab: study for lab, study in studies.items() if len(study) > 2}
    for what, count, target in (
        ("after 30 answers, real images", errors_before_and_after, 33),
        (
            "with every spot of the other half answered",
            partial(errors_before_and_after, count=ALL),
            None,
        ),
        ("with every spot of the same images answered", errors_knowing_all, None),
    ):
        results = {lab: count(study) for lab, study in studies.items()}
        before, after = np.sum(list(results.values()), axis=0)
        each = ", ".join(f"{lab} {old} to {new}" for lab, (old, new) in results.items())
        yield Row(f"Errors gone {what}", 100 * (1 - after / before), "%", target, method=f"{each}.")


def errors_knowing_all(study):
    looks = learn_looks([spots for spots, _ in study])
    return errors(study, looks), errors(study, looks, review(study, looks, ALL))


def simulated_review() -> Iterator[Row]:
    before, after = errors_before_and_after(study_with_impostors(8))
    method = (
        f"{before} to {after}, on sheets with dense granules. The true answers on the most "
        "doubtful spots in half of the images are learnt, and errors are counted in the other half."
    )
    gone = 100 * (1 - after / before)
    yield Row("Errors gone after 30 answers, simulated", gone, "%", 33, method=method)


def hard_cases() -> Iterator[Row]:
    side = 600
    for name, places, target in (
        ("close-packed rafts of 7", grouped("raft of 7", side), 0.9),
        ("close-packed rafts of 19", grouped("raft of 19", side), 0.9),
        ("28% of the image covered", scattered(0.28, side), 0.98),
    ):
        image = draw(places, side, blur=1.5, noise=8, depth=0.6)
        method = f"Blurred discs. `blob_log` at its best: {best_blob_log(image, places):.2f}."
        score = f1(counts(detect(image, DIAMETER), places, DIAMETER))
        yield Row(f"F1, {name}", score, "", target, method=method)

    sheet = simulate_micrograph(touching=0.5)
    scores = [f1(counts(detect(sheet.image, d), sheet.points, DIAMETER)) for d in (8, 12)]
    yield Row("F1, diameter typed 20% off", min(scores), "", 0.98, method="The worse direction.")
    bright = f1(counts(detect(~sheet.image, DIAMETER), sheet.points, DIAMETER))
    yield Row("F1, bright gold on dark", bright, "", 0.98, method="The polarity is not given.")
    forms = (sheet.image * np.uint16(257), sheet.image / 255, np.dstack([sheet.image] * 3))
    plain = detect(sheet.image, DIAMETER)
    tallies = [counts(detect(form, DIAMETER), plain, 0) for form in forms]
    changed = sum(found + true - 2 * hits for hits, found, true in tallies)
    yield Row(
        "Particles changed by the pixel type", changed, at_most=0, method="16-bit, float, RGB."
    )

    found, on_patch = [], []
    for seed in range(4):
        sheet = simulate_micrograph(seed=seed, patch_cover=0.35, gold_density=1.0, noise=10)
        found.extend(matched(detect(sheet.image, DIAMETER), sheet.points, DIAMETER))
        on_patch.extend(sheet.patches[*sheet.points[["y", "x"]].to_numpy(int).T])
    outside, inside = pd.Series(found).groupby(np.array(on_patch)).mean()
    method = f"{inside:.3f} inside patches of 50 to 200 nm, {outside:.3f} outside."
    yield Row("Recall lost on dark patches", outside - inside, at_most=0.03, method=method)


def empty_images() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    images = [ndimage.gaussian_filter(rng.normal(size=(800, 800)), s) for s in (0, 1, 2, 4)]
    images += [simulate_micrograph((800, 800), seed=s, n_particles=0).image for s in range(4)]
    false = sum(len(detect(image, d)) for image in images for d in (5, 10, 20))
    method = "White noise, smooth noise and unlabelled sheets, at three diameters: 24 runs."
    yield Row("Particles in empty images", false, at_most=0, method=method)

    spot, extras = np.array([[300.0, 400.0]]), 0
    for seed, density in product(range(3), (0.4, 0.6, 1.0, 2.0)):
        sheet = simulate_micrograph((800, 800), seed=seed, points=spot, gold_density=density)
        hits, found, _ = counts(detect(sheet.image, DIAMETER), spot, DIAMETER)
        extras += found - hits
    method = "12 sheets, each with one spot, from faint to black."
    yield Row("Particles let in by a stray spot", extras, at_most=0, method=method)


def race(image):
    """The seconds that we and each peer take, and what each finds."""
    values, results = inverted(image), {}
    searches = {
        "ours": lambda: detect(image, DIAMETER),
        "`blob_log` (5 scales)": lambda: blob_log(values, 2.5, 4.5, 5, threshold=0.15)[:, :2],
        "`trackpy.locate`": lambda: trackpy.locate(image, 11, 1500, separation=8, invert=True),
    }
    times = {
        name: seconds(lambda name=name: results.update({name: searches[name]()}), repeats)
        for name, repeats in zip(searches, (7, 1, 3), strict=True)
    }
    return times, results


def speed() -> Iterator[Row]:
    sheet = simulate_micrograph((SIDE, SIDE), n_particles=3000, touching=0.5)
    times, results = race(sheet.image)
    scores = {name: f1(counts(found, sheet.points, DIAMETER)) for name, found in results.items()}
    method = "3,000 particles of 10 px, half of those in clusters placed in contact."
    yield Row(f"F1 on {SIDE} x {SIDE} px", scores["ours"], "", 0.98, method=method)
    contents = {
        "noise": np.random.default_rng(0).normal(128, 20, (SIDE, SIDE)),
        "no gold": simulate_micrograph((SIDE, SIDE), n_particles=0).image,
        "25,000 particles": np.tile(draw(scattered(0.28, SIDE // 5), SIDE // 5), (5, 5)),
    }
    others = {what: race(one.clip(0, 255).astype(np.uint8))[0] for what, one in contents.items()}
    for name, target in zip(list(times)[1:], (15, 3), strict=True):
        what = f"Finding gold in {SIDE} x {SIDE} px, against {name}"
        method = f"Its F1 is {scores[name]:.3f}."
        yield speedup(what, times["ours"], times[name], target, method, headline=True)
        ratios = {content: took[name] / took["ours"] for content, took in others.items()}
        each = ", ".join(f"{content} {ratio:.1f}x" for content, ratio in ratios.items())
        yield Row("The same on other content", min(ratios.values()), "x", target, method=f"{each}.")


def montage() -> Iterator[Row]:
    repeats = 8
    sheet = simulate_micrograph((MONTAGE_SIDE // repeats,) * 2, strip=False)
    image = np.tile(sheet.image, (repeats, repeats))
    found = []
    tracemalloc.start()
    time = seconds(lambda: found.append(len(detect(image, DIAMETER))), 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    method = f"Found {found[0]:,} of {len(sheet.points) * repeats**2:,} particles in {time:.1f} s."
    yield Row("Memory beyond a 16,000 x 16,000 px image", peak / 1e9, "GB", None, 2, method)
