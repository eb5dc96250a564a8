"""Running the two networks, which ``training/larvae`` makes from simulated dishes."""

from functools import cache
from importlib.resources import files
from threading import Lock
from typing import Literal

import cv2
import numpy as np

from punctum.fish.planes import Plane

_IN_USE = Lock()  # An OpenCV network holds its input, so threads must take turns.


def run(name: Literal["finder", "tracer"], inputs: Plane) -> Plane:
    """Return a network's maps for a batch of inputs, both as (image, plane, y, x)."""
    with _IN_USE:
        network = load(name)
        network.setInput(np.ascontiguousarray(inputs, dtype=np.float32))
        return np.array(network.forward())


@cache
def load(name: str) -> cv2.dnn.Net:
    """Read a network from the package, once."""
    stored = files("punctum.fish.registration").joinpath(f"{name}.onnx").read_bytes()
    return cv2.dnn.readNetFromONNX(np.frombuffer(stored, np.uint8))
