"""Rough guesses at where larvae lie, from the finding network at every size of the frame."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from punctum.fish.registration import networks
from punctum.fish.registration.axis import Array
from punctum.fish.registration.views import STRIDE, Frame, overview

HEAD_BIAS, OFFSET_UNIT = -4, 4
"""The network's first map plus this is the logit of a head, and the others times this are cells."""

_LARGEST_SIDE = 1100  # The network knows larvae from 44 px, so this finds a 25th of the frame.
_LEAST_SCORE = 0.05


@dataclass(frozen=True)
class Guess:
    """``spine`` has the places of the landmarks in ``SPINE``, and ``score`` runs from 0 to 1."""

    spine: Array
    score: float


def find_guesses(frame: Frame) -> list[Guess]:
    """Return every guess, the best first. One larva is usually guessed at two or three sizes."""
    guesses = []
    for plane, pixel in frame.levels:
        if max(plane.shape) > _LARGEST_SIDE:
            continue
        maps = networks.run("finder", overview(plane)[None])[0]
        heads = expit(maps[0] + HEAD_BIAS)
        peaks = (heads == cv2.dilate(heads, np.ones((3, 3)))) & (heads > _LEAST_SCORE)
        for row, column in np.argwhere(peaks):
            cells = (row, column) + OFFSET_UNIT * maps[1:, row, column].reshape(-1, 2)
            guesses.append(Guess((cells + 0.5) * STRIDE * pixel - 0.5, float(heads[row, column])))
    return sorted(guesses, key=lambda guess: -guess.score)
