"""Scores of the larvae found in real images, for the tests and the benchmark."""

import numpy as np
import pandas as pd
import shapely
from skimage.io import imread

from punctum.fish.registration import find_larvae

PARTS = ["snout", "tail", "eye", "yolk"]
WRONG_END = 0.05  # In body lengths.


def belly_direction(larva):
    back, belly = larva.to_image([(80, 150), (120, 150)])
    return belly - back


def single_larvae(data):
    """A row per model-labelled larva: its errors in body lengths, and the verdicts on it."""
    rows = {}
    for folder in (data / "fish", data / "larvae"):
        for name, label in pd.read_csv(folder / "landmarks.csv", index_col="file").iterrows():
            found = find_larvae(imread(folder / name))
            source = label.get("source", name.split("_")[0])
            rows[name] = {"source": source, "found": len(found), "right": False, "trusted": False}
            if found:
                larva = max(found, key=lambda each: each.length)
                places = label.iloc[:8].to_numpy(float).reshape(4, 2)
                errors = np.hypot(*(places - [larva.landmarks[p] for p in PARTS]).T) / larva.length
                upright = belly_direction(larva) @ (label["belly_dy"], label["belly_dx"]) > 0
                rows[name] |= dict(zip(PARTS, errors, strict=True))
                rows[name]["right"] = upright and np.nanmax(errors[:2]) < WRONG_END
                rows[name]["trusted"] = not larva.doubtful
    return pd.DataFrame.from_dict(rows, orient="index")


def dishes(data, every=1):
    """Return a row per outline drawn in the dishes, and a row per larva found in them."""
    outlines, fits = [], []
    frames = list(pd.read_csv(data / "dishes" / "outlines.csv").groupby("file"))
    for name, drawn in frames[::every]:
        corners = [np.array([r.y.split(), r.x.split()], float).T for r in drawn.itertuples()]
        shapes = shapely.make_valid([shapely.Polygon(each) for each in corners])
        lengths = 2 * shapely.minimum_bounding_radius(shapes)
        found, trusted = set(), set()
        for larva in find_larvae(imread(data / "dishes" / name)):
            line = shapely.points(larva.to_image(np.c_[np.full(21, 100), np.linspace(0, 500, 21)]))
            inside = shapely.contains(shapes[:, None], line).mean(1)
            own = int(inside.argmax())
            overshoot = shapely.distance(shapes[own], line[[0, -1]]).max() / lengths[own]
            wrong = overshoot > WRONG_END or larva.length < 0.7 * lengths[own]
            stray = inside[own] <= 0.5
            fits.append({"trusted": not larva.doubtful, "wrong": wrong, "stray": stray})
            if not stray:
                found.add(own)
                if not larva.doubtful:
                    trusted.add(own)
        alone = shapely.intersects(shapes[:, None], shapes).sum(1) == 1
        clear = alone & (lengths**2 / shapely.area(shapes) > 6)
        outlines += [
            {"file": name, "clear": clear[i], "found": i in found, "trusted": i in trusted}
            for i in range(len(shapes))
        ]
    return pd.DataFrame(outlines), pd.DataFrame(fits)
