"""The search of a whole image, for one size of gold or several."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from punctum.base.progress import Progress, no_progress, part_of

from .area import imaged_area
from .crowds import judge
from .ink import scale_bar_ink
from .inputs import Diameters, Polarity, as_diameters, as_picture, brightness_choices
from .levels import Levels, find_levels
from .overlaps import one_per_place
from .peaks import SAME_PLACE, dark_places, unrivalled
from .planes import Plane, Tile
from .rays import background_noise, measure_at
from .reference import USUAL_SIZE, Reference, choose_references, prominence, relearn
from .scoring import final_scores, is_lettering
from .survey import even_offset, survey_tile

COLUMNS = ["y", "x", "score", "measured_px", "diameter_px"]
MIN_SCORE = 0.25
MIN_NEAR_MISSES = 200  # or as many as there are particles

BRIGHT_HANDICAP = 1.5  # gold is dark in most images
CLUTTER_PROMINENCE, PLAIN_PROMINENCE = 2.8, 8.0
PEAK_FLOOR = 0.15  # of the reference's response
LONE_ASYMMETRY = 0.075  # a reference that is less round may come from touching particles
RELEARNINGS = 2
SURVEY_SHARE = 0.4  # of the time


def detect(
    image: ArrayLike,
    diameter_px: Diameters,
    *,
    polarity: Polarity = "auto",
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Return the gold particles in an image: the rows of `find_candidates` that are accepted."""
    found = find_candidates(image, diameter_px, polarity=polarity, progress=progress)
    return found[found["score"] >= 1].reset_index(drop=True)


def find_candidates(
    image: ArrayLike,
    diameter_px: Diameters,
    *,
    polarity: Polarity = "auto",
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Return the gold particles in an image, and the near misses.

    Parameters
    ----------
    image
        One plane, grey or RGB(A), of any pixel type. Pixels that are not finite are ignored.
    diameter_px
        The particles' diameter in pixels, which may be 20% off, or a list of all sizes present.
    polarity
        Whether gold is ``"dark"`` or ``"bright"``. By default the image decides.

    Returns
    -------
    A row for each spot, from top to bottom: ``y``, ``x``, ``score``, ``measured_px`` (its own
    diameter) and ``diameter_px`` (the given size that it belongs to). A particle scores 1 or
    more, typically 2.5. Near misses score from 0.25, and only the best of them are listed.
    """
    picture = as_picture(image)
    diameters = as_diameters(diameter_px, picture)
    choices = brightness_choices(polarity)
    progress(0, "Reading the grey levels")
    imaged, ink = imaged_area(picture), scale_bar_ink(picture)
    planes = [Plane(picture, diameter) for diameter in diameters]
    views = [
        _View(diameter, plane, find_levels(plane, imaged, ink))
        for diameter, plane in zip(diameters, planes, strict=True)
    ]
    views, references = _learn(views, choices, part_of(progress, 0, SURVEY_SHARE))
    stages = np.linspace(SURVEY_SHARE, 1, len(views) + 1)
    tables = [
        _search(view, reference, part_of(progress, *stages[index : index + 2]))
        for index, (view, reference) in enumerate(zip(views, references, strict=True))
        if reference is not None and not reference.is_grain
    ]
    if not tables:
        return pd.DataFrame(columns=COLUMNS, dtype=float)
    found = one_per_place(pd.concat(tables, ignore_index=True))
    n_particles = int((found["score"] >= 1).sum())
    found = found.nlargest(n_particles + max(n_particles, MIN_NEAR_MISSES), "score")
    found["measured_px"] /= USUAL_SIZE
    return found[COLUMNS].astype(float).sort_values(["y", "x"], ignore_index=True)


@dataclass(frozen=True)
class _View:
    """The image as it is searched for one size."""

    diameter_px: float
    plane: Plane
    levels: Levels

    def with_levels(self, **changes: Any) -> "_View":
        return replace(self, levels=replace(self.levels, **changes))

    def tiles(self, progress: Progress, text: str) -> Iterator[Tile]:
        for done, tile in enumerate(self.plane):
            progress(done / len(self.plane), text)
            yield tile


def _learn(
    views: list[_View], choices: tuple[bool, ...], progress: Progress
) -> tuple[list[_View], list[Reference | None]]:
    """Return the views with their polarity and black level settled, and a reference for each."""
    working = [view.plane.diameter for view in views]
    diameters = np.array([view.diameter_px for view in views])
    steps = np.linspace(0, 1, len(choices) * len(views) + 1)
    reports = (part_of(progress, start, stop) for start, stop in pairwise(steps))
    to_beat = -np.inf
    for bright_gold in choices:
        surveyed = [
            _survey(view.with_levels(bright_gold=bright_gold), next(reports)) for view in views
        ]
        surveys = [spots for _, spots in surveyed]
        references = choose_references(surveys, working, diameters)
        evidence = max(map(prominence, references, surveys))
        if evidence > to_beat:
            chosen = [view for view, _ in surveyed], references
        if evidence > PLAIN_PROMINENCE:
            break
        to_beat = BRIGHT_HANDICAP * max(evidence, CLUTTER_PROMINENCE)
    return chosen


def _survey(view: _View, progress: Progress) -> tuple[_View, NDArray]:
    """Return the view with the black level that suits it, and its strongest spots."""

    def look(levels: Levels, progress: Progress) -> NDArray:
        tiles = view.tiles(progress, "Looking for the clearest particles")
        return np.concatenate([survey_tile(tile, levels, view.plane.diameter) for tile in tiles])

    spots = look(view.levels, progress)
    offset = even_offset(spots, view.plane.diameter)
    if offset != view.levels.offset:
        view = view.with_levels(offset=offset)
        spots = look(view.levels, part_of(progress, 1, 1))
    return view, spots


def _search(view: _View, reference: Reference, progress: Progress) -> pd.DataFrame:
    """Return the scored spots of one size, in the pixels of the image."""
    spots = _judge_all(view, reference, progress)
    for _ in range(RELEARNINGS if reference.asymmetry > LONE_ASYMMETRY else 0):
        if (better := relearn(reference, spots[spots["likeness"] > 1])) is None:
            break
        reference = better
        spots = _judge_all(view, reference, part_of(progress, 1, 1))
    y, x = view.plane.to_image(spots["yx"]).T
    table = pd.DataFrame({"y": y, "x": x, "score": final_scores(spots, reference)}).assign(
        measured_px=spots["size"] * view.plane.factor,
        diameter_px=view.diameter_px,
        typical_px=reference.size * view.plane.factor,
    )
    return table[table["score"] >= MIN_SCORE]


def _judge_all(view: _View, reference: Reference, progress: Progress) -> NDArray:
    """Return the spots of every tile, with their likeness, apart from lettering."""
    parts = []
    for tile in view.tiles(progress, f"Finding particles of {view.diameter_px:.3g} px"):
        beam, probes = view.levels.transmission(tile), view.levels.probes(tile)
        noise = background_noise(beam, probes, reference.size)
        yx, heights = dark_places(beam, reference.size, PEAK_FLOOR * reference.response)
        yx = yx[unrivalled(yx, heights, SAME_PLACE * reference.size)]
        spots = judge(beam, measure_at(beam, yx, reference.size, noise), reference, noise, probes)
        spots = spots[tile.owns(spots["yx"])]
        spots["yx"] += tile.origin
        parts.append(spots)
    spots = np.concatenate(parts)
    return spots[~is_lettering(spots, view.levels.panel_at(spots["yx"]), reference)]
