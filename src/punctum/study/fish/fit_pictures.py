"""Small pictures of larvae's fits, for checking many at a glance."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.fish.settings import FishSettings
from punctum.store.cache import kept_thumbnail
from punctum.study.fish.detection import kept_backdrop
from punctum.study.fish.larva import Larva
from punctum.study.fish.plots.larvae import facing_left, registration_picture
from punctum.study.overlay import backdrop

NO_POINTS = pd.DataFrame({"y": [], "x": [], "area": []})


def fit_pictures(
    folder: Path, larvae: Sequence[Larva], settings: FishSettings
) -> list[NDArray[np.uint8]]:
    """Draw the outline, eye and yolk of each placed larva of the study in a folder."""
    backdrops, pictures = dict[str, NDArray[np.uint8]](), []
    for larva in larvae:
        assert larva.placed is not None
        if larva.image_name not in backdrops:
            try:
                whole = kept_backdrop(larva, kept_thumbnail(folder, larva), settings)
            except (ValueError, OSError):  # The study's table tells of a missing file.
                whole = backdrop(None, larva.shape, 480)
            backdrops[larva.image_name] = whole
        whole, fit = backdrops[larva.image_name], larva.placed.on()
        zoom = max(whole.shape[:2]) / max(larva.shape)
        pictures.append(facing_left(registration_picture(whole, zoom, fit, NO_POINTS), zoom, fit))
    return pictures
