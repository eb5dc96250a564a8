"""From optical density to the image that a user brings."""

import cv2
import numpy as np
from drawing import DIAMETER, SIDE, TILE, between, blur
from numpy.random import Generator
from numpy.typing import NDArray

from punctum.gold.detection.network import resample

LETTERS = list("0123456789000..,::;=()nmnmiijkVxuaegoOBHDQ%   ")


def expose(rng: Generator, density: NDArray, contrast: float) -> NDArray[np.float32]:
    """Return greys from 0 to 1, at a magnification where gold is 2.7 to 12 px wide."""
    beam = np.exp(-np.clip(density - np.median(density[::4, ::4]), -1.5, 12))
    if rng.random() < 0.35:  # the fringe of defocus
        beam = beam + between(rng, 0.15, 1.5) * (beam - blur(beam, between(rng, 1.5, 5)))
    beam = blur(beam, between(rng, 0.4, 3.2))
    side = round(SIDE * min(between(rng, 2.7, 22), DIAMETER) / DIAMETER)
    beam = resample(beam, (side, side))
    if rng.random() < 0.97:
        noise = rng.standard_normal(beam.shape, dtype=np.float32)
        if rng.random() < 0.22:  # a low dose
            level = rng.uniform(0.12, 0.38)
        else:
            level = between(rng, 0.005, 0.18)
            noise = blur(noise, rng.choice([0, rng.uniform(0.3, 0.9)]))
        level *= contrast * (side / TILE) ** 0.7
        beam += level * noise / noise.std() * np.sqrt(np.clip(beam, 0.15, 2))
    beam = np.maximum(beam + 0.1, 1e-3) ** between(rng, 0.5, 1.5)
    black = rng.uniform(0, 1.5) if rng.random() < 0.3 else 0
    white = between(rng, 0.1, 60) if rng.random() < 0.25 else 0
    low, high = np.percentile(beam[::2, ::2], [black, 100 - white]).tolist()
    margin = 0 if black or white else between(rng, 0.02, 2) * (high - low)
    low, high = low - margin * rng.random(), high + margin * rng.random()
    return np.clip((beam - low) / (high - low + 1e-6), 0, 1)


def annotate(rng: Generator, image: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Draw lettering, a scale bar and perhaps a strip or padding. Return what they hide."""
    ink = int(rng.choice([0, 0, 255]))
    panel, marks = np.zeros((2, SIDE, SIDE), np.uint8)
    x, y = rng.integers(-20, SIDE // 2), rng.integers(SIDE // 6, SIDE)
    scale = between(rng, 0.4, 3)
    if rng.random() < 0.5:
        top = max(int(y - 30 * scale), SIDE // 4)
        panel[top : rng.choice([SIDE, y + 12]), rng.choice([0, max(x - 8, 0)]) :] = 255
    for line in range(rng.integers(0, 4)):
        text = "".join(rng.choice(LETTERS, rng.integers(3, 20)))
        origin = int(x), int(y + 32 * scale * line)
        font, weight = int(rng.integers(0, 5)), int(rng.integers(1, 4))
        cv2.putText(marks, text, origin, font, scale, 255, weight, cv2.LINE_AA)
    if rng.random() < 0.4:
        marks = cv2.dilate(marks, np.ones((2, 2)), iterations=int(rng.integers(1, 2 + scale)))
    if rng.random() < 0.5:
        y += rng.choice([10, int(-34 * scale)])
        corner = int(x + rng.integers(40, 200)), int(y + between(rng, 1, 14))
        cv2.rectangle(marks, (int(x), int(y)), corner, 255, cv2.FILLED)
    if rng.random() < 0.15:
        turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), rng.uniform(0, 90), 1)
        panel, marks = (cv2.warpAffine(layer, turn, (SIDE, SIDE)) for layer in (panel, marks))
    for layer, grey in ((panel, 255 - ink), (marks, ink)):
        cover = resample(layer / np.float32(255), image.shape)
        image[:] = np.clip(image * (1 - cover) + grey * cover, 0, 255)
    return (panel > 127) | (marks > 127)


def save(rng: Generator, image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return the image with the flaws of cameras and files, at the network's scale."""
    if rng.random() < 0.25:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))]
        image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_GRAYSCALE)
    grey = image.astype(np.float32)
    if rng.random() < 0.06:  # dead and hot pixels
        rows, columns = rng.integers(0, len(grey), (2, rng.integers(1, 12)))
        grey[rows, columns] += rng.choice([-1, -1, 1]) * between(rng, 100, 3000)
    return resample(grey, (TILE, TILE))
