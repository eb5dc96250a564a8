"""A photograph of simulated larvae, with the truth about each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.fish.bodies import clutter
from punctum.fish.bodies.build import PIXELS, Build, X, Y
from punctum.fish.bodies.looks import Look, mottle, paint
from punctum.fish.planes import Plane, blur, sample
from punctum.fish.registration.axis import Array, Axis
from punctum.fish.registration.body import Body
from punctum.fish.registration.mapping import Registration

_COARSE = 6  # The warp into the image is computed at every sixth pixel.


@dataclass(frozen=True)
class Posed:
    """A larva laid along ``axis``. ``side`` is as a registration's ``belly_side``."""

    build: Build
    axis: Axis
    side: int

    @property
    def body(self) -> Body:
        """The true outline and landmarks."""
        upper, lower = (self._placed(edge) for edge in self.build.edges[:: self.side])
        snout, tail = (upper[[0, -1]] + lower[[0, -1]]) / 2
        eye = self._placed((self.build.eyes[0].centre + self.build.eyes[1].centre) / 2)
        return Body(upper, lower, snout, tail, eye, self._placed(self.build.yolk.centre), self.side)

    def _placed(self, yx: Array) -> Array:
        across, along = yx.T * self.axis.length
        return self.axis.place(along, across * self.side)


@dataclass(frozen=True)
class SimulatedDish:
    """A simulated photograph of several larvae.

    Attributes
    ----------
    image
        One 16-bit plane.
    larvae
        The true registration of each larva.
    """

    image: NDArray[np.uint16]
    larvae: list[Registration]


def simulate_dish(
    seed: int = 0, larvae: int = 10, look: Look = "brightfield", length: float = 240
) -> SimulatedDish:
    """Draw larvae of many builds that lie apart on their sides, in a clean dish.

    Parameters
    ----------
    seed
        The same seed repeats the result exactly.
    larvae
        How many, from 1 to 100.
    look
        "brightfield", "dark field", "vessels" or "stain".
    length
        Their usual length, from 50 to 1,000 px.

    Returns
    -------
    SimulatedDish
        The image and the truth about it.
    """
    if look not in get_args(Look) or not (1 <= larvae <= 100 and 50 <= length <= 1000):
        raise InputError(
            "A simulated dish takes 1 to 100 larvae of 50 to 1,000 px, and one of the looks "
            f"{', '.join(get_args(Look))}."
        )
    rng, columns = np.random.default_rng(seed), int(np.ceil(np.sqrt(larvae / 2)))
    berth = np.array([0.65, 1.3]) * length
    shape = (int(berth[0] * np.ceil(larvae / columns)), int(berth[1] * columns))
    shade, glow = np.zeros((2, *shape), np.float32)
    truth = []
    for index in range(larvae):
        heading = rng.choice([0, np.pi]) + rng.uniform(-0.3, 0.3)
        headings = heading + rng.normal(0, 0.25) * np.linspace(-0.5, 0.5, 10)
        middle = np.add(divmod(index, columns), 0.5) * berth
        axis = curve(middle, length * rng.uniform(0.92, 1.08), headings)
        larva = Posed(Build.draw(rng), axis, int(rng.choice([-1, 1])))
        _lay(larva, paint(larva.build, look, rng), (shade, glow))
        truth.append(larva.body.registration(shape))
    photons = blur(3000 * np.exp(-shade) if look == "brightfield" else 1000 * glow + 50, 0.6)
    return SimulatedDish(rng.poisson(photons.clip(0, 60000)).astype(np.uint16), truth)


def curve(middle: Array, length: float, headings: Array) -> Axis:
    """Return an axis about a middle, from the headings (in radians) of its equal pieces."""
    steps = np.c_[np.sin(headings), np.cos(headings)] * length / len(headings)
    line = np.vstack([(0, 0), steps.cumsum(0)])
    return Axis(line - (line.min(0) + line.max(0)) / 2 + middle)


def photograph(
    larvae: Sequence[Posed],
    site: Axis,
    look: Look,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> Plane:
    """Return an image of larvae under a random microscope, among clutter.

    ``site`` is where one larva lies or might lie. It sets the scale, and any glass passes by it.
    """
    length = site.length
    shade, glow = np.zeros((2, *shape), np.float32)
    for larva in larvae:
        _lay(larva, paint(larva.build, look, rng), (shade, glow))
    junk = clutter.debris(rng, shape, length)
    if rng.random() < 0.35:
        junk += clutter.glass(rng, shape, site) * (1 if look == "brightfield" else 0.3)
    light = clutter.lighting(rng, shape, length)
    if look == "brightfield":
        faint = rng.uniform(0.2, 1) if rng.random() < 0.2 else 1
        image = np.exp(light - faint * (shade + junk))
        image += rng.random() ** 3 * 1.5 * (image - blur(image, 2))  # The halo of a closed iris.
        image = np.minimum(image, rng.uniform(0.95, 2.5) * np.exp(light.mean()))
    else:
        water = np.exp(2 * light - rng.random() * 0.5 * shade) * rng.random() ** 2 * 0.6
        image = water + glow * np.exp(light) + junk * rng.lognormal(-1.5, 1.2)
        image += rng.random() ** 2 * 0.5 * blur(glow, 4)
        image = np.minimum(image, rng.lognormal(2, 1) + 0.5)
    if look == "brightfield" and rng.random() < 0.2:  # Specks that glow in a lit well.
        for y, x in rng.integers(0, shape, (int(rng.integers(60)), 2)).tolist():
            cv2.circle(image, (x, y), int(rng.integers(3)), 1 + rng.exponential(0.7), -1)
    return _recorded(image, rng, length, dark=look != "brightfield")


def _lay(larva: Posed, drawings: tuple[Plane, Plane], canvases: tuple[Plane, Plane]) -> None:
    length = larva.axis.length
    line = larva.axis.place(np.linspace(0, length, 9))
    first = np.maximum(line.min(0) - 0.22 * length, 0).astype(int)
    last = np.minimum(line.max(0) + 0.22 * length, canvases[0].shape).astype(int)
    height, width = last - first
    coarse = (height // _COARSE + 1, width // _COARSE + 1)
    centres = (np.indices(coarse).reshape(2, -1).T + 0.5) * _COARSE - 0.5 + first
    arc, offset = larva.axis.locate(centres)
    places = (np.c_[offset * larva.side, arc] / length - (Y[0, 0], X[0])) * PIXELS
    grid = cv2.resize(places.reshape(*coarse, 2).astype(np.float32), None, fx=_COARSE, fy=_COARSE)
    for drawing, canvas in zip(drawings, canvases, strict=True):
        if drawing.any():
            smooth = blur(drawing, 0.4 * PIXELS / length)
            window = canvas[first[0] : last[0], first[1] : last[1]]
            window += sample(smooth, grid[:height, :width], outside=0)


def _recorded(image: Plane, rng: np.random.Generator, length: float, dark: bool) -> Plane:
    """Add the camera's blur, noise and response, and what is done to an image afterwards."""
    image = blur(image, 0.3 + 1.4 * rng.random() ** 3)
    grain = mottle(rng, image.shape, rng.uniform(1, 2))
    shot = np.sqrt(np.maximum(image, 0) + 0.1)
    image = image + grain * shot * (0.001 + 0.08 * rng.random() ** 3)
    if dark and rng.random() < 0.3:
        image = image - np.median(image[::4, ::4]) * rng.uniform(0.8, 1.2)
    image = np.asarray(np.maximum(image, 0) ** rng.lognormal(-0.1, 0.25))
    if rng.random() < 0.25:
        ink = clutter.lettering(rng, (image.shape[0], image.shape[1]), length)
        image += ink * (rng.choice([0, 0, 0.5, 1.2]) - image)
    if rng.random() < 0.25:
        levels = cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        saved = cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 101))])
        image = cv2.imdecode(saved[1], cv2.IMREAD_GRAYSCALE) / 255
    return np.asarray(image, dtype=np.float32)
