"""The trained network: what it is shown, and what it answers."""

from importlib.resources import files

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

WORKING_DIAMETER = 6.0
WIDE, NARROW = (31, 31), (11, 11)
STRIDE = 8  # the sides of the network's input are multiples of this
MIN_NEARNESS, MIN_LOG_ODDS = -3.0, -4.0  # anything weaker is not worth measuring
SURE = 3.0  # the log odds of a spot that can speak for the gold in its image
RING = np.exp(2j * np.pi * np.arange(12) / 12)
MEASURES = ("measured_px", "log_odds", "centred", "ground", "depth", "unevenness")
SPOT = np.dtype([("yx", float, 2), *((name, float) for name in MEASURES)])

# A network serves one thread at a time, and its first run is slow, so each is kept for the next.
_idle_networks: list[cv2.dnn.Net] = []


def resample(grey: NDArray[np.float32], shape: tuple[int, int]) -> NDArray[np.float32]:
    """Return the image with this many rows and columns."""
    method = cv2.INTER_AREA if shape[0] < grey.shape[0] else cv2.INTER_CUBIC
    return cv2.resize(grey, shape[::-1], interpolation=method)


def local_contrasts(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return coarse and fine contrast, each over its local spread: gain and offset drop out."""
    floor = 1e-4 * float(np.ptp(grey)) or 1.0
    coarse = grey - cv2.blur(grey, WIDE)
    coarse /= np.sqrt(np.abs(cv2.blur(coarse * coarse, WIDE))) + floor
    fine = grey - cv2.blur(grey, NARROW)
    size = np.abs(fine)
    fine /= cv2.blur(size, WIDE) + size / 8 + floor
    return np.stack([coarse, fine])


def dark_spots(grey: NDArray[np.float32]) -> NDArray:
    """Return a `SPOT` for each peak of the network's map of centres."""
    maps = _maps(grey)
    is_peak = maps[0] >= cv2.dilate(maps[0], np.ones((3, 3)))
    is_likely = (maps[0] > MIN_NEARNESS) & (maps[1] > MIN_LOG_ODDS)
    y, x = np.divmod(np.flatnonzero(is_peak & is_likely), grey.shape[1])
    spots = np.zeros(len(y), SPOT)
    steps = np.array([[-1], [0], [1]])
    spots["yx"][:, 0] = y + _summit(maps[0, (y + steps).clip(0, grey.shape[0] - 1), x])
    spots["yx"][:, 1] = x + _summit(maps[0, y, (x + steps).clip(0, grey.shape[1] - 1)])
    spots["centred"], spots["log_odds"], log_size = maps[:, y, x]
    spots["measured_px"] = WORKING_DIAMETER * np.exp(log_size)
    _measure_greys(grey, spots)
    return spots


def _maps(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return each pixel's nearness to a centre, log odds of gold and log size."""
    try:
        network = _idle_networks.pop()
    except IndexError:
        weights = files(__package__).joinpath("network.onnx").read_bytes()
        network = cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))
    height, width = grey.shape
    padding = (0, 0), (1, 1 + -height % STRIDE), (1, 1 + -width % STRIDE)
    padded = np.pad(local_contrasts(grey), padding)
    # Each map goes in and comes out as four channels, one for each pixel of a 2 x 2 block.
    blocks = [padded[which, down::2, across::2] for which, down, across in np.ndindex(2, 2, 2)]
    network.setInput(np.stack(blocks)[None])
    answer = network.forward()[0]
    _idle_networks.append(network)
    maps = np.empty((3, 2 * answer.shape[1], 2 * answer.shape[2]), np.float32)
    for channel, (which, down, across) in zip(answer, np.ndindex(3, 2, 2), strict=True):
        maps[which, down::2, across::2] = channel
    return maps[:, :height, :width]


def _summit(logits: NDArray) -> NDArray:
    """Return where a Gaussian through three neighbouring values peaks, relative to the middle."""
    before, middle, after = -np.logaddexp(0, -logits)
    return (after - before) / (2 * np.maximum(2 * middle - before - after, 1e-6))


def _measure_greys(grey: NDArray, spots: NDArray) -> None:
    """Fill in the grey around each spot, its depth below that, and how uneven its rim is."""
    y, x = spots["yx"].T

    def ring(radius: float) -> NDArray:
        reach = radius * spots["measured_px"] * RING[:, None]
        places = [y + reach.imag, x + reach.real]
        return map_coordinates(grey, places, order=1, mode="nearest")

    spots["ground"] = np.sort(np.vstack([ring(0.8), ring(1.3)]), axis=0)[-len(RING) // 2]
    spots["depth"] = spots["ground"] - ring(0.15).mean(axis=0)
    spots["unevenness"] = ring(0.45).std(axis=0)
