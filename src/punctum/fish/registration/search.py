"""A coarse search for larvae at every place, angle, bend and size.

The model is a chain of dark bars that taper from head to tail, each lighter on both sides. Dynamic
programming finds the best chain exactly, so a rim or a wall that touches the larva costs one bar
some contrast, where it would ruin a thresholded outline.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from punctum.fish.planes import Plane, blur, principal_values, shrink
from punctum.fish.registration.axis import Array
from punctum.fish.registration.scene import Scene

_LENGTH = 56  # Each level of the pyramid is scaled so that the larva sought is this long.
_ANGLES = 32
_REACH = 7  # Half the side of a bar's kernel.
_DEPTHS = (0.13, 0.16, 0.135, 0.095, 0.075, 0.06, 0.045, 0.03)  # Of each bar, in body lengths.
_WEIGHTS = np.array([2.2, 1.6, 1.6, 1, 1, 1, 0.9, 0.7]) / 10
_STEP = _LENGTH / len(_DEPTHS)
_FLANK = 2.0
_ROUND = 0.4  # The balance of edge directions from which a part is surely no line.
_ROUND_BARS = 3  # The head and yolk.
_TURN_COSTS = (0.004, 0.016)  # For a joint that bends by one and by two angles.
_UNSEEN = 0.25  # What a bar of the tail scores beyond the frame.
_FIRST_UNSEEN = 4
_SIZE_RATIO = 1.17
_CLEAR = 0.36  # A score after which much smaller larvae are not sought.


@dataclass(frozen=True)
class Guess:
    """A rough midline from snout to tail, and how much like a larva it is, from 0 to 1."""

    midline: Array
    score: float
    length: float

    def repeats(self, other: "Guess") -> bool:
        """Whether the two would lead to the same outline."""
        return bool(np.hypot(*(self.midline - other.midline).T).mean() < 0.13 * other.length)


def find_guesses(scene: Scene, largest: float, smallest: float) -> list[Guess]:
    """Return the two best separate chains of each size, best first.

    Sizes are body lengths over the long side of the image.
    """
    working = scene.log_light
    guesses: list[Guess] = []
    side = max(working.shape) * np.sqrt(scene.seen.mean())
    length = largest * max(working.shape)
    while length > max(smallest * side, _LENGTH):
        darkness, roundness, level_pixel = _features(working, length)
        roundness *= cv2.resize(scene.seen, roundness.shape[::-1])
        for joints, score in _best_chains(_chain_scores(darkness, roundness)):
            midline = (joints + 0.5) * level_pixel - 0.5
            guesses.append(Guess(midline, score, length))
        guesses.sort(key=lambda guess: -guess.score)
        if guesses[0].score > _CLEAR and guesses[0].length > 1.5 * length:
            break
        length /= _SIZE_RATIO
    return guesses


def _features(log_image: Plane, length: float) -> tuple[Plane, Plane, Array]:
    """How surely each pixel is dark, and part of something other than a line; both from 0 to 1."""
    fine, fine_pixel = shrink(log_image, 2 * _LENGTH / length)
    fine = blur(fine, 0.6)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (27, 27))
    depth = cv2.morphologyEx(fine, cv2.MORPH_BLACKHAT, disc)
    darkness, pixel = shrink(depth / (depth + 0.13), 0.5)
    # Rims, walls and hairs have edges in one direction only. A head or a yolk has them in all.
    dy, dx = np.gradient(fine)
    products = np.array([dy * dy, dx * dx, dy * dx])
    least, most = principal_values(*(blur(shrink(product, 0.5)[0], 2) for product in products))
    balance = 2 * least / (least + most + 1e-9)
    return darkness, np.clip(balance / _ROUND, 0, 1), pixel * fine_pixel


@cache
def _kernels() -> NDArray[np.float32]:
    """Inside minus flanks, for each bar at each angle."""
    side, fine = 2 * _REACH + 1, 4
    y, x = (np.indices((side * fine, side * fine)) + 0.5) / fine - side / 2
    kernels = np.empty((len(_DEPTHS), _ANGLES, side, side), dtype=np.float32)
    for turn in range(_ANGLES):
        angle = 2 * np.pi * turn / _ANGLES
        along = y * np.sin(angle) + x * np.cos(angle)
        across = np.abs(y * np.cos(angle) - x * np.sin(angle))
        for bar, depth in enumerate(_DEPTHS):
            rounded = bar == 0
            away = np.hypot(across, np.minimum(along, 0)) if rounded else across
            away = away - depth * _LENGTH / 2
            span = (along if rounded else np.abs(along)) < _STEP / 2
            inside, flanks = span & (away < 0), span & (away > 0.3) & (away < 0.3 + _FLANK)
            kernel = inside / inside.sum() - flanks / flanks.sum()
            kernels[bar, turn] = kernel.reshape(side, fine, side, fine).sum((1, 3))
    return kernels.reshape(len(_DEPTHS), _ANGLES, -1)


@cache
def _strides() -> NDArray[np.int64]:
    angles = 2 * np.pi * np.arange(_ANGLES) / _ANGLES
    return np.round(_STEP * np.column_stack([np.sin(angles), np.cos(angles)])).astype(np.int64)


def _chain_scores(darkness: Plane, roundness: Plane) -> list[Plane]:
    """For each bar, angle and place: the best score of that bar and all those behind it."""
    height, width = darkness.shape
    windows = sliding_window_view(np.pad(darkness, _REACH, mode="edge"), (2 * _REACH + 1,) * 2)
    patches = windows.reshape(height * width, -1).T
    margin = int(_STEP) + 1
    scores: list[Plane] = []
    for bar in reversed(range(len(_DEPTHS))):
        kernels = _kernels()[bar] * np.float32(_WEIGHTS[bar])
        # All but the head look the same when turned half round.
        own = np.tile(kernels[: _ANGLES // 2] @ patches, (2, 1)) if bar else kernels @ patches
        own = own.reshape(_ANGLES, height, width)
        if bar < _ROUND_BARS:
            own *= roundness
        if scores:
            unseen = _UNSEEN * _WEIGHTS[bar + 1 :].sum() if bar + 1 >= _FIRST_UNSEEN else -1
            behind = np.full((_ANGLES, height + 2 * margin, width + 2 * margin), unseen, np.float32)
            behind[:, margin:-margin, margin:-margin] = _after_turning(scores[0])
            for turn, (y, x) in enumerate(_strides() + margin):
                own[turn] += behind[turn, y : y + height, x : x + width]
        scores.insert(0, own)
    return scores


def _after_turning(scores: Plane) -> Plane:
    most = len(_TURN_COSTS)
    wrapped = np.concatenate([scores[-most:], scores, scores[:most]])
    best = scores.copy()
    for turn, cost in enumerate(_TURN_COSTS, start=1):
        turned = np.maximum(wrapped[most - turn :][:_ANGLES], wrapped[most + turn :][:_ANGLES])
        turned -= cost
        np.maximum(best, turned, out=best)
    return best


def _best_chains(scores: list[Plane]) -> list[tuple[Array, float]]:
    heads = scores[0].max(0)
    chains = []
    for _ in range(2):
        y, x = np.unravel_index(heads.argmax(), heads.shape)
        joints = _follow(scores, np.array([y, x]))
        chains.append((joints, float(heads[y, x])))
        cv2.polylines(heads, [joints[:, ::-1].astype(np.int32)], False, -1, round(0.2 * _LENGTH))
    return chains


def _follow(scores: list[Plane], place: NDArray[np.int64]) -> Array:
    """Walk the best chain from its head: the snout, each bar's centre, and the tail."""
    turn = int(scores[0][:, place[0], place[1]].argmax())
    costs = np.r_[_TURN_COSTS[::-1], 0, _TURN_COSTS]
    joints = [place - _strides()[turn] / 2, place]
    for bar in scores[1:]:
        place = place + _strides()[turn]
        if (place >= 0).all() and (place < bar.shape[1:]).all():
            options = (turn + np.arange(len(costs)) - len(_TURN_COSTS)) % _ANGLES
            turn = int(options[(bar[options, place[0], place[1]] - costs).argmax()])
        joints.append(place)
    return np.array([*joints, place + _strides()[turn] / 2])
