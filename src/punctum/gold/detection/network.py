"""The trained network: what it is shown, and what it answers."""

from importlib.resources import files

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

WORKING_DIAMETER = 6.0
WIDE, NARROW = (31, 31), (11, 11)
BLOCK, STRIDE = 2, 8  # the network works on blocks of pixels, and its coarsest layer on larger ones
MIN_NEARNESS, MIN_LOG_ODDS = -3.0, -4.0  # anything weaker is not worth measuring
SURE = 3.0  # the log odds of a spot that can speak for the gold in its image
RING = np.exp(2j * np.pi * np.arange(12) / 12)
MEASURES = ("measured_px", "log_odds", "ground", "depth")
SPOT = np.dtype([("yx", float, 2), *((name, float) for name in MEASURES)])

# A network serves one thread at a time, and its first run is slow, so each is kept for the next.
_idle_networks: list[cv2.dnn.Net] = []


def resample(grey: NDArray[np.float32], shape: tuple[int, int]) -> NDArray[np.float32]:
    """Return the image with this many rows and columns."""
    method = cv2.INTER_AREA if shape[0] < grey.shape[0] else cv2.INTER_CUBIC
    return cv2.resize(grey, shape[::-1], interpolation=method)


def local_contrasts(grey: NDArray[np.float32]) -> tuple[NDArray, NDArray]:
    """Return coarse and fine contrast, each over its local spread: gain and offset drop out."""
    floor = 1e-4 * float(np.ptp(grey)) or 1.0
    coarse = grey - cv2.blur(grey, WIDE)
    coarse /= np.sqrt(np.abs(cv2.blur(coarse * coarse, WIDE))) + floor
    fine = grey - cv2.blur(grey, NARROW)
    size = np.abs(fine)
    fine /= cv2.blur(size, WIDE) + size / 8 + floor
    return coarse, fine


def dark_spots(grey: NDArray[np.float32]) -> NDArray:
    """Return a `SPOT` for each peak of the network's map of centres."""
    answer = _answer(grey)
    # Only this map is needed at every pixel, so only its blocks are put together again.
    rows = [cv2.merge(list(row)).reshape(answer.shape[3], -1) for row in answer[0]]
    nearness = np.hstack(rows).reshape(BLOCK * answer.shape[3], -1)[: len(grey), : grey.shape[1]]
    is_peak = (nearness >= cv2.dilate(nearness, np.ones((3, 3)))) & (nearness > MIN_NEARNESS)
    y, x = np.divmod(np.flatnonzero(is_peak), grey.shape[1])
    spots = np.zeros(len(y), SPOT)
    steps = np.array([[-1], [0], [1]])
    spots["yx"][:, 0] = y + _summit(nearness[(y + steps).clip(0, grey.shape[0] - 1), x])
    spots["yx"][:, 1] = x + _summit(nearness[y, (x + steps).clip(0, grey.shape[1] - 1)])
    spots["log_odds"], log_size = answer[1:, y % BLOCK, x % BLOCK, y // BLOCK, x // BLOCK]
    spots["measured_px"] = WORKING_DIAMETER * np.exp(log_size)
    spots = spots[spots["log_odds"] > MIN_LOG_ODDS]
    around = np.vstack([_ring(grey, spots, 0.8), _ring(grey, spots, 1.3)])
    spots["ground"] = np.sort(around, axis=0)[-len(RING) // 2]
    spots["depth"] = spots["ground"] - _ring(grey, spots, 0.15).mean(axis=0)
    return spots


def _answer(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return nearness to a centre, log odds and log size, by place within a block and by block."""
    try:
        network = _idle_networks.pop()
    except IndexError:
        weights = files(__package__).joinpath("network.onnx").read_bytes()
        network = cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))
    padding = [(BLOCK // 2, BLOCK // 2 + -side % STRIDE) for side in grey.shape]
    maps = [np.pad(contrast, padding) for contrast in local_contrasts(grey)]
    blocks = [one[y::BLOCK, x::BLOCK] for one in maps for y, x in np.ndindex(BLOCK, BLOCK)]
    network.setInput(np.stack(blocks)[None])
    answer = network.forward()
    _idle_networks.append(network)
    return answer.reshape(3, BLOCK, BLOCK, *answer.shape[2:])


def _summit(logits: NDArray) -> NDArray:
    """Return where a Gaussian through three neighbouring values peaks, relative to the middle."""
    before, middle, after = -np.logaddexp(0, -logits)
    return (after - before) / (2 * np.maximum(2 * middle - before - after, 1e-6))


def _ring(grey: NDArray, spots: NDArray, diameters: float) -> NDArray:
    """Return the greys at so many of its diameters around each spot."""
    reach = diameters * spots["measured_px"] * RING[:, None]
    y, x = spots["yx"].T
    return scipy.ndimage.map_coordinates(
        grey, [y + reach.imag, x + reach.real], order=1, mode="nearest"
    )
