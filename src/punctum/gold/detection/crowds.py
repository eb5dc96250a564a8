"""Measure particles that touch, by painting out their neighbours.

Each solid spot is cancelled by adding a soft disc to the transmission. A spot is then measured with
only its own disc taken off again, which shows it as if it lay alone. Better measurements give
better discs, so this is repeated where anything changed, and works inwards from a raft's rim.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from .peaks import close_pairs, unrivalled
from .rays import RADII, background_noise, chunks, measure, measure_at, sample_rays
from .reference import Reference
from .scoring import likeness

# Distances are in sizes, and strengths in those of the reference.
NEIGHBOURHOOD, CONTACT = 1.6, 1.35
DISC_REACH = 0.85
SOLID_RESPONSE, SOLID_PINCH, SOLID_CONTRAST = 0.3, 0.08, 0.6
MAX_CONTRAST = 1.5
MAX_STEP, MAX_RESIZE = 0.15, 0.25
TRUSTED_ASYMMETRY = 0.1
SETTLED_STEP, SETTLED_DEPTH = 0.075, 0.15
FITTING_ROUNDS, FILLING_ROUNDS, PRUNING_ROUNDS = 6, 4, 3
HOLE_WIDTH, HOLE_CLEARANCE, HOLE_VOTES = 0.35, 0.65, 2
MIN_EDGE, EDGE_PER_SOFTNESS = 0.1, 1.2
MIN_TRANSMISSION = 0.05

HANDICAP = 1.2
DARKEST_GOLD, THICKEST_RAFT = 1.2, 1.7
WAIST_SHARE, WAIST_SIGNAL = 0.15, 3.0
RAFT_CONTACTS, ENCLOSED = 3, 4  # neighbours; a bead on a ridge has two
WITNESS = 0.7  # the likeness that a neighbour needs to count
KEEP_PAINTED, KEEP_IN_RAFT = 0.9, 0.5  # in a raft, one erased disc brings down the rest
CROWDED_GAIN = 1.3

DISC = np.dtype([("yx", np.float64, 2), ("size", np.float32), ("depth", np.float32)])


def judge(
    beam: NDArray, spots: NDArray, reference: Reference, noise: float, probes: NDArray
) -> NDArray:
    """Return the spots with their likeness, each measured in the way that suits it best.

    ``beam`` is painted on. ``noise`` is what was measured at the ``probes`` before that.
    """
    spots["likeness"] = likeness(spots, reference)
    canvas = _Canvas(beam, spots, reference, noise)
    canvas.fit(np.ones(len(spots), bool))
    for _ in range(FILLING_ROUNDS):
        if not canvas.fill_holes():
            break
    spots = canvas.bare
    # Where gold covers much of the image, most of what was taken for noise is the gold itself.
    quiet = min(noise, background_noise(beam, probes, reference.size))
    jitter = reference.response / reference.signal * quiet / noise
    cleared = canvas.spots
    for _ in range(PRUNING_ROUNDS):
        best = np.maximum(canvas.likeness(jitter), spots["likeness"])
        in_raft = canvas.contacts(np.ones(len(best), bool)) >= RAFT_CONTACTS
        if not canvas.erase(best < np.where(in_raft, KEEP_IN_RAFT, KEEP_PAINTED)):
            break
    cleared["likeness"] = canvas.likeness(jitter)
    cleared["crowded"] = cleared["likeness"] > CROWDED_GAIN * spots["likeness"]
    judged = np.where(cleared["likeness"] > spots["likeness"], cleared, spots)
    judged["signal"] *= noise / quiet
    return judged


class _Canvas:
    """The transmission with discs painted on it, and the spots as they look there."""

    def __init__(self, beam: NDArray, spots: NDArray, reference: Reference, noise: float) -> None:
        self.bare, self.spots = spots, spots.copy()
        self._beam, self._reference, self._noise = beam, reference, noise
        self._discs = self._blank_discs(spots["yx"])
        self._is_hole = np.zeros(len(spots), bool)
        self._softness = max(reference.edge, MIN_EDGE * reference.size) / EDGE_PER_SOFTNESS
        self._pairs = close_pairs(spots["yx"], NEIGHBOURHOOD * reference.size)

    def fit(self, stale: NDArray) -> None:
        """Paint out those of these spots that are solid and have neighbours, until all settle."""
        stale = stale & self._beside(np.ones_like(stale))
        for _ in range(FITTING_ROUNDS):
            rows = np.flatnonzero(stale)
            old, new = self._discs[rows], self._fitted_discs(rows)
            moved = np.hypot(*(new["yx"] - old["yx"]).T) > SETTLED_STEP * self._reference.size
            differs = moved | (np.abs(new["depth"] - old["depth"]) > SETTLED_DEPTH * old["depth"])
            if not differs.any():
                return
            stale = self._repaint(rows[differs], new[differs])
            stale[rows[moved]] = True
            self._remeasure(np.flatnonzero(stale))

    def fill_holes(self) -> bool:
        """Add spots where a raft's rim encloses a dark place, and tell whether there were any.

        In a blurred raft, a particle with neighbours all round has no peak of its own.
        """
        size, discs = self._reference.size, self._discs
        pairs = self._touching()
        pairs = pairs[(discs["depth"][pairs] > 0).all(axis=1)]
        first, second = discs["yx"][pairs.T]
        across = (second - first)[:, ::-1] * [1, -1] * np.sqrt(3) / 2
        apexes = np.concatenate([(first + second) / 2 + side * across for side in (1, -1)])
        pixels = np.clip(np.rint(apexes), 0, np.array(self._beam.shape) - 1).astype(int)
        halfway = np.tile((self.spots["core"] + discs["depth"] / 2)[pairs].mean(axis=1), 2)
        apexes = apexes[self._beam[*pixels.T] < halfway]
        if len(apexes) < HOLE_VOTES:
            return False
        votes = KDTree(apexes).query_ball_point(apexes, HOLE_WIDTH * size, return_length=True)
        taken = discs["yx"][(discs["depth"] > 0) | self._is_hole]
        vacant = KDTree(taken).query(apexes)[0] > HOLE_CLEARANCE * size
        apexes, votes = (values[vacant & (votes >= HOLE_VOTES)] for values in (apexes, votes))
        holes = apexes[unrivalled(apexes, votes, HOLE_CLEARANCE * size)]
        if not len(holes):
            return False
        added = measure_at(self._beam, holes, size, self._noise)
        self.spots = np.concatenate([self.spots, added])
        added["pinch"] = 0  # the untouched image shows no spot here
        self.bare = np.concatenate([self.bare, added])
        self._discs = np.concatenate([discs, self._blank_discs(holes)])
        self._is_hole = np.concatenate([self._is_hole, np.ones(len(holes), bool)])
        self._pairs = close_pairs(self._discs["yx"], NEIGHBOURHOOD * size)
        self.fit(np.arange(len(self.spots)) >= len(discs))
        return True

    def erase(self, unwanted: NDArray) -> bool:
        """Take the discs off these spots, and tell whether there were any."""
        rows = np.flatnonzero(unwanted & (self._discs["depth"] > 0))
        blank = self._discs[rows]
        blank["depth"] = 0
        self._remeasure(np.flatnonzero(self._repaint(rows, blank)))
        return bool(rows.size)

    def likeness(self, jitter: float) -> NDArray:
        """Return each spot's likeness as if alone, less what painting may have made up.

        Painting can carve a row of particles out of any ridge. So a spot must also have a waist in
        the untouched image, well over the ``jitter`` of the response, or lie inside a raft.
        """
        spots, reference = self.spots, self._reference
        too_dark = np.maximum(spots["contrast"] / (DARKEST_GOLD * reference.contrast), 1)
        # A raft is one particle thick, and so hardly darker than one. A larger ball is.
        thickness = np.log(spots["ground"] / self.bare["core"]) / reference.contrast
        too_thick = np.maximum(thickness / THICKEST_RAFT, 1) ** 2
        alone = likeness(spots, reference) / (HANDICAP * too_dark * too_thick)
        strength = np.maximum(spots["response"], reference.response)
        waist = np.clip(self.bare["pinch"] / (WAIST_SHARE * strength + WAIST_SIGNAL * jitter), 0, 1)
        return np.where(self.contacts(alone > WITNESS) >= ENCLOSED, alone, alone * waist)

    def contacts(self, counted: NDArray) -> NDArray[np.int_]:
        """Return how many painted spots, among those counted, each spot touches."""
        touching, painted = self._touching(), counted & (self._discs["depth"] > 0)
        return np.bincount(touching[painted[touching[:, ::-1]]], minlength=len(self.spots))

    def _blank_discs(self, yx: NDArray) -> NDArray:
        discs = np.zeros(len(yx), DISC)
        discs["yx"], discs["size"] = yx, self._reference.size
        return discs

    def _touching(self) -> NDArray[np.int_]:
        first, second = self._discs["yx"][self._pairs.T]
        return self._pairs[np.hypot(*(first - second).T) < CONTACT * self._reference.size]

    def _beside(self, chosen: NDArray) -> NDArray[np.bool_]:
        near = np.zeros(len(chosen), bool)
        near[self._pairs[chosen[self._pairs[:, ::-1]]]] = True
        return near

    def _fitted_discs(self, rows: NDArray) -> NDArray:
        """Return the discs that would cancel these spots, with no depth for those not solid."""
        spots, reference = self.spots[rows], self._reference
        contrast = np.log(spots["ground"] / spots["core"])
        solid = (
            (spots["response"] > SOLID_RESPONSE * reference.response)
            & (self._is_hole[rows] | (self.bare["pinch"][rows] > SOLID_PINCH * reference.response))
            & (contrast > SOLID_CONTRAST * reference.contrast)
        )
        step = MAX_STEP * reference.size
        trust = np.clip(2 - spots["asymmetry"] / TRUSTED_ASYMMETRY, 0, 1)
        resize = np.clip(spots["size"] / reference.size - 1, -MAX_RESIZE, MAX_RESIZE)
        depth = spots["core"] * np.expm1(np.minimum(contrast, MAX_CONTRAST * reference.contrast))
        discs = np.zeros(len(rows), DISC)
        discs["yx"] = spots["yx"] + solid[:, None] * np.clip(spots["pull"], -step, step)
        discs["size"] = reference.size * (1 + trust * resize)
        discs["depth"] = solid * depth
        return discs

    def _repaint(self, rows: NDArray, discs: NDArray) -> NDArray[np.bool_]:
        """Give these spots new discs, and return the spots whose surroundings that changes."""
        removed = self._discs[rows]
        removed["depth"] *= -1
        strokes = np.concatenate([removed, discs])
        strokes = strokes[strokes["depth"] != 0]
        for chunk in chunks(len(strokes)):
            self._paint(strokes[chunk])
        self._discs[rows] = discs
        return self._beside(np.isin(np.arange(len(self.spots)), rows))

    def _paint(self, discs: NDArray) -> None:
        reach = round(DISC_REACH * self._reference.size)
        cells = np.rint(discs["yx"]).astype(int)[:, :, None] + np.arange(-reach, reach + 1)
        squares = ((cells - discs["yx"][:, :, None]) ** 2).astype(np.float32)
        inside = np.clip(cells, 0, np.array(self._beam.shape)[:, None] - 1)
        squares[inside != cells] = np.inf
        radii = np.sqrt(squares[:, 0, :, None] + squares[:, 1, None, :]).reshape(len(discs), -1)
        index = inside[:, 0, :, None] * self._beam.shape[1] + inside[:, 1, None, :]
        np.add.at(self._beam.reshape(-1), index.ravel(), self._profiles(discs, radii).ravel())

    def _profiles(self, discs: NDArray, radii: NDArray) -> NDArray:
        beyond_edge = (radii - discs["size"][:, None] / 2) / np.float32(self._softness)
        return discs["depth"][:, None] / 2 * (1 - np.tanh(beyond_edge))

    def _remeasure(self, rows: NDArray) -> None:
        size = self._reference.size
        for chunk in chunks(len(rows)):
            discs = self._discs[rows[chunk]]
            samples = sample_rays(self._beam, discs["yx"], size)
            samples -= self._profiles(discs, RADII * np.float32(size))[:, :, None]
            np.maximum(samples, MIN_TRANSMISSION, out=samples)
            self.spots[rows[chunk]] = measure(samples, discs["yx"], size, self._noise)
