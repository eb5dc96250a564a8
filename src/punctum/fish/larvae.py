"""Simulated larvae in brightfield and fluorescence, with known landmarks and foci."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.fish.planes import Plane, blur, sample
from punctum.fish.registration import Registration
from punctum.fish.registration.axis import Array
from punctum.fish.template import default_template
from punctum.spatial.points import Points, as_yx

_ZOOM = 2  # The larva is drawn in the template's frame at this magnification,
_PAD = 40  # with this many template pixels before the snout and behind the tail.
_COARSE = 8  # The warp into the image is computed at every eighth pixel.
_MASS_YX = (122, 118)
_WATER, _CAMERA_OFFSET = 3000, 100


@dataclass(frozen=True)
class SimulatedLarva:
    """Two 16-bit images and the truth about them.

    Attributes
    ----------
    brightfield
        The image of the body.
    fluorescence
        The image of the cells.
    registration
        The larva's true place.
    foci
        A row per focus: ``y`` and ``x`` in the image, and ``template_y`` and ``template_x``.
    mass
        The injected mass's ``(y, x)`` in the image, or None.
    """

    brightfield: NDArray[np.uint16]
    fluorescence: NDArray[np.uint16]
    registration: Registration
    foci: pd.DataFrame
    mass: tuple[float, float] | None


def simulate_larva(
    seed: int = 0,
    foci: Points | None = None,
    *,
    angle: float = 0.0,
    bend: float = 0.0,
    mirror: bool = False,
    shape: tuple[int, int] = (600, 1000),
    length: float | None = None,
    mass: float = 3000.0,
    glow: float = 120.0,
) -> SimulatedLarva:
    """Draw a larva in brightfield and fluorescence.

    Parameters
    ----------
    seed
        The same seed repeats the result exactly.
    foci
        ``(y, x)`` on the built-in template. By default a dozen are scattered.
    angle
        In degrees, clockwise from lying with the snout on the left.
    bend
        The turn from snout to tail, in degrees.
    mirror
        Put the belly on the other side.
    shape
        The images' height and width, of at least 64 px.
    length
        In pixels, and at least 50. By default the larva nearly fills the frame.
    mass
        The brightness of the injected mass, or 0 for none. A focus has 300 to 900.
    glow
        The brightness of the yolk.

    Returns
    -------
    SimulatedLarva
        The two images and the truth about them.
    """
    if min(shape) < 64 or (length is not None and length < 50):
        raise InputError("A simulated larva needs 50 pixels of length, in a frame of at least 64.")
    rng = np.random.default_rng(seed)
    truth = _pose(shape, length, np.radians(angle), np.radians(bend), mirror)
    absorbance, autofluorescence = _draw(rng)
    grid = _drawing_coordinates(truth, shape)
    softness = max(0.7, 0.5 * _ZOOM * truth.template.length / truth.length)
    shade, glowing = (sample(blur(p, softness), grid, 0) for p in (absorbance, autofluorescence))
    on_template = _scattered_foci(rng) if foci is None else as_yx(foci)
    places = truth.to_image(on_template)
    signal = glow * glowing + 10
    for place in places:
        sigma = max(rng.uniform(0.0022, 0.0036) * truth.length, 1.1)
        _add_spot(signal, place, sigma, rng.uniform(300, 900))
    centre = truth.to_image([_MASS_YX])[0]
    for lump in rng.uniform(-0.013, 0.013, (24, 2)):
        _add_spot(signal, centre + lump * truth.length, 0.006 * truth.length, mass / 6)
    table = pd.DataFrame(np.c_[places, on_template], columns=["y", "x", "template_y", "template_x"])
    return SimulatedLarva(
        _photograph(_illumination(rng, shape) * np.exp(-shade), rng),
        _photograph(signal, rng),
        truth,
        table,
        (float(centre[0]), float(centre[1])) if mass else None,
    )


def _pose(
    shape: tuple[int, int], length: float | None, angle: float, bend: float, mirror: bool
) -> Registration:
    headings = angle + bend * np.linspace(-0.5, 0.5, 40)
    steps = np.column_stack([np.sin(headings), np.cos(headings)]) / len(headings)
    line = np.vstack([(0, 0), np.cumsum(steps, axis=0)])
    line -= (line.min(0) + line.max(0)) / 2
    length = length or float((shape / (np.ptp(line, axis=0) + 0.26)).min())
    line = line * length + np.divide(shape, 2)
    belly = line[20] + (-0.1 if mirror else 0.1) * length * np.array(
        [np.cos(angle), -np.sin(angle)]
    )
    pose = Registration.from_landmarks(line[0], line[-1], belly, line[5:-1:5])
    return replace(pose, image_shape=(shape[0], shape[1]))


def _drawing_coordinates(truth: Registration, shape: tuple[int, int]) -> Array:
    """For each pixel of the image, its (y, x) in the drawing."""
    coarse = tuple(-(-side // _COARSE) for side in shape)
    centres = (np.indices(coarse).reshape(2, -1).T + 0.5) * _COARSE - 0.5
    mapped = _in_drawing(truth.to_template(centres)).reshape(*coarse, 2)
    return np.asarray(cv2.resize(mapped, None, fx=_COARSE, fy=_COARSE))[: shape[0], : shape[1]]


def _in_drawing(template_yx: Points) -> Array:
    return (as_yx(template_yx) + np.array([0, _PAD])) * _ZOOM


def _draw(rng: np.random.Generator) -> tuple[Plane, Plane]:
    """Return how much light the larva absorbs and how much it glows, in the template's frame."""
    template = default_template()
    size = (template.shape[0] * _ZOOM, (template.shape[1] + 2 * _PAD) * _ZOOM)
    y, x = np.indices(size, dtype=np.float32) / _ZOOM
    x -= _PAD

    def polygon(corners: Points) -> Plane:
        canvas = np.zeros(size, dtype=np.float32)
        return np.asarray(cv2.fillPoly(canvas, [_in_drawing(corners)[:, ::-1].astype(np.int32)], 1))

    def oval(centre_y: float, centre_x: float, half_height: float, half_width: float) -> Plane:
        inside = ((y - centre_y) / half_height) ** 2 + ((x - centre_x) / half_width) ** 2 < 1
        return np.asarray(inside, dtype=np.float32)

    def rim(part: Plane, width: float) -> Plane:
        return 2 * part * (1 - blur(part, width))

    def mottle(grain: float) -> Plane:
        noise = blur(rng.standard_normal(size, dtype=np.float32), grain)
        return np.asarray(noise / noise.std())

    body = polygon(template.outline)
    yolk = body * np.maximum(oval(122, 120, 26, 39), oval(115, 195, 8, 80))
    fin = np.maximum(oval(100, 385, 24, 125), oval(100, 495, 20, 28)) * (1 - body)
    trunk = body * (1 - yolk) * np.clip((x - 95) / 40, 0, 1)
    chord = np.interp(x[0], [90, 280, 500], [87, 97, 100]).astype(np.float32)
    somites = np.cos((x - 0.7 * np.abs(y - chord)) * np.float32(2 * np.pi / 12)) > 0.85
    notochord = np.abs(np.abs(y - chord) - np.interp(x[0], [90, 500], [4.5, 1.5])) < 0.6
    coarse, fine = mottle(5), mottle(1.5)
    absorbance = (
        body * (np.interp(x[0], [60, 140, 500], [0.5, 0.28, 0.2]) + 0.025 * fine + 0.03 * coarse)
        + 0.7 * rim(body, 2.5)
        + trunk * (0.09 * somites + 0.2 * notochord)
        + yolk * (0.35 + 0.07 * coarse + 0.9 * rim(yolk, 6))
        + 2.3 * oval(104, 33, 19, 20)
        - 0.7 * oval(104, 33, 6, 6)
        + 0.5 * rim(oval(84, 84, 8, 11), 2)
        + 1.2 * (oval(86, 79, 1.6, 1.6) + oval(85, 89, 2, 2))
        + 0.02 * fin
        + 0.04 * rim(fin, 1.5)
        + 1.1 * body * blur(_pigment(rng, size), 1.2) * (1 + 0.25 * fine)
    )
    autofluorescence = blur(0.12 * body + yolk * (1 + 0.08 * coarse), 4)
    return absorbance.astype(np.float32), autofluorescence


def _pigment(rng: np.random.Generator, size: tuple[int, int]) -> Plane:
    """Melanophores, in stripes along the back, the side, the gut and the underside of the tail."""
    canvas = np.zeros(size, dtype=np.float32)
    stripes = [(0.07, 0.05, 0.95, 55), (0.45, 0.35, 0.85, 14), (0.47, 0.17, 0.3, 14),
               (0.66, 0.33, 0.56, 26), (0.9, 0.56, 0.95, 30)]  # fmt: skip
    for across, first, last, count in stripes:
        cells = np.column_stack([rng.normal(across, 0.025, count), rng.uniform(first, last, count)])
        for y, x in _in_drawing(default_template().from_body(cells)).astype(int).tolist():
            axes = (int(rng.integers(3, 8)), int(rng.integers(2, 4)))
            cv2.ellipse(canvas, (x, y), axes, rng.normal(0, 20), 0, 360, 1, -1)
    return canvas


def _scattered_foci(rng: np.random.Generator) -> Array:
    along = np.linspace(0.38, 0.9, 12) + rng.uniform(-0.012, 0.012, 12)
    return default_template().from_body(np.column_stack([rng.uniform(0.3, 0.85, 12), along]))


def _add_spot(image: Plane, place: Array, sigma: float, height: float) -> None:
    first, last = (
        np.clip(place + side * 5 * sigma, 0, image.shape).astype(int) for side in (-1, 1)
    )
    down, along = (
        np.exp(-(((np.arange(first[axis], last[axis]) - place[axis]) / sigma) ** 2) / 2)
        for axis in (0, 1)
    )
    image[first[0] : last[0], first[1] : last[1]] += height * np.outer(down, along)


def _illumination(rng: np.random.Generator, shape: tuple[int, int]) -> Plane:
    y, x = (np.linspace(-1, 1, n, dtype=np.float32) - rng.uniform(-0.3, 0.3) for n in shape)
    return np.asarray(_WATER * (1 - 0.1 * (y[:, None] ** 2 + x**2)))


def _photograph(photons: Plane, rng: np.random.Generator) -> NDArray[np.uint16]:
    noise = np.sqrt(photons + 9) * rng.standard_normal(photons.shape, dtype=np.float32)
    return np.clip(photons + noise + _CAMERA_OFFSET, 0, 65535).astype(np.uint16)
