"""A micrograph's points and outlines as ImageJ's selections."""

from pathlib import Path

import numpy as np

from punctum.gold.settings import GoldSettings
from punctum.io.regions import Outline, write_roi_set
from punctum.spatial.points import as_yx
from punctum.store.specimen import REGION, NamedRegion
from punctum.study.gold.labels import labelled
from punctum.study.gold.micrograph import Micrograph


def write_selections(path: Path, specimen: Micrograph, settings: GoldSettings) -> None:
    """Write an ROI set with a selection for each label's points, markers too, and each outline."""
    points, _ = labelled(specimen.counted(settings.sensitivity), specimen, settings)
    regions = (NamedRegion(REGION, specimen.regions), *specimen.named_regions)
    write_roi_set(
        path,
        {str(label): as_yx(own) for label, own in points.groupby("label", sort=False)},
        [Outline(each.name, list(map(np.array, each.rings))) for each in regions if each.rings],
    )
