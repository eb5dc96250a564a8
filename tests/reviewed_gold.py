"""A simulated reviewer. A study is a list of (spots, truth with y, x and diameter_px)."""

import numpy as np
import pandas as pd
from planted_gold import counts, draw, scattered
from scipy.spatial import KDTree

from punctum.gold.detection import find_spots, judge, learn_lesson, learn_looks
from punctum.gold.micrographs import simulate_micrograph


def sheet_with_impostors(seed, side=400):
    """An image and its gold, among as many granules that are a fifth smaller and fainter."""
    gold, granules = np.array_split(scattered(0.035, side, seed=seed), 2)
    sheet = simulate_micrograph(
        (side, side), 10, seed, points=gold, gold_density=1.2, noise=10, strip=False
    )
    shade = draw(granules, side, 8, ball=True, blur=1.5, depth=0.55, noise=0, ground=1.0)
    return sheet.image * shade, sheet.points


def study_with_impostors(images):
    return [
        (find_spots(image, 10), gold) for image, gold in map(sheet_with_impostors, range(images))
    ]


def review(study, looks, count=30):
    """The lesson of true answers on the spots that score nearest to 1."""
    found = pd.concat([judge(spots, looks) for spots, _ in study], keys=range(len(study)))
    doubtful = found.loc[np.log(found["score"]).abs().nsmallest(count).index]
    answered = []
    for index, (spots, truth) in enumerate(study):
        asked = doubtful.loc[doubtful.index.get_level_values(0) == index, ["y", "x"]]
        distance, nearest = KDTree(truth[["y", "x"]]).query(asked)
        size = truth["diameter_px"].to_numpy()[nearest]
        is_gold = distance <= np.maximum(3, size / 2)
        answered.append((spots, asked.assign(is_gold=is_gold, diameter_px=size)))
    return learn_lesson(answered, looks)


def errors(study, looks, lesson=None):
    """False and missed particles, where one of the wrong size is both."""
    total = 0
    for spots, truth in study:
        found = judge(spots, looks, lesson).query("score >= 1")
        for size in spots.sizes:
            ours, true = (table[table["diameter_px"] == size.nominal] for table in (found, truth))
            hits = counts(ours, true, size.nominal)[0]
            total += len(ours) + len(true) - 2 * hits
    return int(total)


def errors_before_and_after(study, count=30):
    """Review each half of a study, and count the errors in the other half."""
    looks = learn_looks([spots for spots, _ in study])
    halves = study[::2], study[1::2]
    after = [
        errors(rest, looks, review(seen, looks, count)) for seen, rest in (halves, halves[::-1])
    ]
    return errors(study, looks), sum(after)
