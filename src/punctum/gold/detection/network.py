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


class Network:
    """Finds dark spots about `WORKING_DIAMETER` wide. One object serves one thread."""

    def __init__(self) -> None:
        weights = files(__package__).joinpath("network.onnx").read_bytes()
        self._net = cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))

    def spots(self, grey: NDArray[np.float32]) -> NDArray:
        """Return a `SPOT` for each peak of the network's map of centres."""
        height, width = grey.shape
        padding = (0, 0), (0, -height % STRIDE), (0, -width % STRIDE)
        self._net.setInput(np.pad(local_contrasts(grey), padding)[None])
        answer = self._net.forward()[0]
        # Each of the three maps comes as four channels, one for each pixel of a 2 x 2 block.
        maps = answer.reshape(3, 2, 2, *answer.shape[1:])

        def read(which: int, y: NDArray, x: NDArray) -> NDArray:
            y, x = y.clip(0, height - 1), x.clip(0, width - 1)
            return maps[which, y % 2, x % 2, y // 2, x // 2]

        likely = np.flatnonzero((maps[0] > MIN_NEARNESS) & (maps[1] > MIN_LOG_ODDS))
        down, across, rows, columns = np.unravel_index(likely, maps.shape[1:])
        y, x = 2 * rows + down, 2 * columns + across
        for dy, dx in np.ndindex(3, 3):
            is_peak = (
                (read(0, y, x) >= read(0, y + dy - 1, x + dx - 1)) & (y < height) & (x < width)
            )
            y, x = y[is_peak], x[is_peak]
        spots = np.zeros(len(y), SPOT)
        steps = np.array([[-1], [0], [1]])
        spots["yx"][:, 0] = y + _summit(read(0, y + steps, x))
        spots["yx"][:, 1] = x + _summit(read(0, y, x + steps))
        spots["centred"], spots["log_odds"] = read(0, y, x), read(1, y, x)
        spots["measured_px"] = WORKING_DIAMETER * np.exp(read(2, y, x))
        _measure_greys(grey, spots)
        return spots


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
