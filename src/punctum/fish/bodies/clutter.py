"""What shares a dish with the larvae: uneven light, glass, debris, eggs and lettering."""

import cv2
import numpy as np

from punctum.fish.bodies.looks import mottle
from punctum.fish.planes import Plane, blur
from punctum.fish.registration.axis import Axis

_PIECES = {"flake": 0.3, "clump": 0.22, "shred": 0.2, "hair": 0.16, "bubble": 0.07, "egg": 0.05}


def lighting(rng: np.random.Generator, shape: tuple[int, int], length: float) -> Plane:
    """The log of the light that falls on the dish, with the seams of a tiled scan."""
    light = mottle(rng, shape, length * rng.uniform(0.7, 2)) * 0.4 * rng.random() ** 2
    light += mottle(rng, shape, length * rng.uniform(0.04, 0.3)) * 0.06 * rng.random() ** 3
    if rng.random() < 0.3:
        for y, x in rng.integers(0, shape, (3, 2)):
            light[y:, x:] += rng.normal(0, 0.15)
    if rng.random() < 0.35:  # Dark corners.
        y, x = (np.linspace(-1, 1, n, dtype=np.float32) + rng.normal(0, 0.15) for n in shape)
        light -= rng.uniform(0.1, 1) * ((y[:, None] ** 2 + x**2) / 1.5) ** rng.uniform(1, 3)
    if rng.random() < 0.15:  # Streaks and bands.
        narrow = (shape[0], shape[1] // int(rng.integers(4, 30)))
        streaks = cv2.resize(mottle(rng, narrow, rng.uniform(2, 30)), shape[::-1])
        light += streaks * rng.uniform(0, 0.05)
    return light


def glass(rng: np.random.Generator, shape: tuple[int, int], beside: Axis) -> Plane:
    """The absorbance of a well's rim or a capillary's walls, close to a larva."""
    length, side = beside.length, rng.choice([-1, 1])
    ends = beside.place([0, length])
    along = (ends[1] - ends[0]) / np.hypot(*(ends[1] - ends[0]))
    normal = side * np.array([along[1], -along[0]])
    y, x = (
        np.arange(n, dtype=np.float32) - float(c) for n, c in zip(shape, ends.mean(0), strict=True)
    )
    reach = np.linspace(-3, 3, 3000)
    if rng.random() < 0.3:
        distance = (y[:, None] * float(normal[0]) + x * float(normal[1])) / length
        walls = rng.uniform(0.07, 0.2, 2) * (-1, 1)
        walls = np.r_[walls, walls * rng.uniform(1.2, 2)]
        shade = (np.abs(reach) > walls[3]) * rng.exponential(0.4)
    else:
        radius = rng.uniform(0.62, 2)
        gap = np.sqrt(radius**2 - 0.25) - rng.uniform(0.06, 0.4)
        centre = (normal * gap + along * rng.normal(0, 0.1)) * length
        distance = cv2.sqrt((y[:, None] - float(centre[0])) ** 2 + (x - float(centre[1])) ** 2)
        distance = distance / length - radius
        walls = np.r_[0, rng.uniform(0, 0.5, 4)]
        shade = np.exp(-np.abs(reach) / rng.uniform(0.03, 0.3)) * rng.uniform(0, 3)
        shade = np.where(reach > rng.uniform(0, 0.2), rng.uniform(0, 3) * rng.random(), shade)
    for wall in walls:
        shade += rng.exponential(0.7) * np.exp(-(((reach - wall) / rng.uniform(0.003, 0.02)) ** 2))
    return np.asarray(
        shade.astype(np.float32).take(((distance + 3) * 500).astype(int), mode="clip")
    )


def debris(rng: np.random.Generator, shape: tuple[int, int], length: float) -> Plane:
    """Return the absorbance of dust, flakes, hairs, bubbles and eggs."""
    canvas = np.zeros(shape, np.float32)
    room = shape[0] * shape[1] / length**2
    places = rng.uniform(0, shape, (1 + int(7 * room * rng.random() ** 2), 2))
    for place in places:
        piece = _piece(rng, length) * min(rng.lognormal(-0.2, 0.8), 1.5)
        top, left = np.maximum(place - len(piece) / 2, 0).astype(int)
        window = canvas[top : top + len(piece), left : left + len(piece)]
        window += piece[: window.shape[0], : window.shape[1]]
    for y, x in rng.integers(0, shape, (int(40 * room * rng.random() ** 3), 2)).tolist():
        radius = int(rng.exponential(0.005 * length))
        cv2.circle(canvas, (x, y), radius, float(canvas[y, x]) + rng.exponential(0.5), -1)
    return canvas


def lettering(rng: np.random.Generator, shape: tuple[int, int], length: float) -> Plane:
    """Where bars, arrows and words are drawn over the image, and where nothing was scanned."""
    ink = np.zeros(shape, np.uint8)
    for y, x in rng.integers(0, shape, (int(rng.integers(1, 6)), 2)).tolist():
        dx, dy = rng.normal(0, 0.2 * length, 2).astype(int).tolist()
        end = (x + dx, y + dy * int(rng.integers(2)))
        stroke, barb = int(rng.integers(1, 4)), rng.uniform(0, 0.2)
        cv2.arrowedLine(ink, (x, y), end, 255, stroke, cv2.LINE_AA, 0, barb)
        word = "".join(map(chr, rng.integers(48, 123, rng.integers(1, 9))))
        cv2.putText(ink, word, (x, y), cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.2, 0.8), 255)
    for turns in rng.integers(0, 4, rng.integers(3)):
        depth, width = (rng.random(2) ** (3, 1) * (0.2, 1.5) * min(shape)).astype(int)
        np.rot90(ink, turns)[: depth + 1, :width] = 255
    return np.asarray(ink / np.float32(255))


def _piece(rng: np.random.Generator, length: float) -> Plane:
    kind = rng.choice(list(_PIECES), p=list(_PIECES.values()))
    size = {"hair": 0.9, "shred": rng.uniform(0.2, 1), "egg": 0.6}.get(
        kind, rng.uniform(0.08, 0.5) ** 1.3 * 1.5
    )
    side = max(8, int(size * length))
    canvas, middle = np.zeros((side, side), np.float32), (side // 2, side // 2)
    if kind in ("hair", "shred"):
        headings = rng.uniform(0, 6.3) + rng.normal(0, rng.uniform(0.02, 0.4), 20).cumsum()
        path = np.c_[np.cos(headings), np.sin(headings)].cumsum(0) * side / 22
        corners = (path - path.mean(0) + middle).astype(np.int32)
        cv2.polylines(canvas, [corners], False, rng.exponential(0.5), int(rng.integers(1, 5)))
        if kind == "shred":
            for x, y in (corners + rng.normal(0, side / 50, corners.shape)).astype(int).tolist():
                radius = int(rng.exponential(side / 35))
                cv2.circle(canvas, (x, y), radius, rng.exponential(0.5), -1)
            canvas *= np.exp(0.4 * mottle(rng, canvas.shape, 3))
    elif kind in ("bubble", "egg"):
        cv2.circle(canvas, middle, side // 3, rng.uniform(0, 0.5), -1)
        cv2.circle(canvas, middle, side // 3, rng.uniform(0.1, 2), int(rng.integers(1, 7)))
        for radius in (side // 6, side // 9, side // 14) if kind == "egg" else ():
            centre = (middle + rng.normal(0, side / 10, 2)).astype(int).tolist()
            cv2.circle(canvas, centre, radius, rng.uniform(0.7, 3), -1)
    else:
        spread = rng.uniform(0.04, 0.18, 2) * side
        for corners in (middle + rng.normal(0, spread, (4, 5, 2))).astype(np.int32):
            sheet = cv2.fillPoly(np.zeros_like(canvas), [corners], rng.uniform(0.02, 0.2))
            canvas += cv2.polylines(sheet, [corners], True, rng.uniform(0.05, 0.35))
        canvas *= np.exp(0.4 * mottle(rng, canvas.shape, 3)) * (5 if kind == "clump" else 1)
    return blur(canvas, 0.5 + 3 * rng.random() ** 4)
