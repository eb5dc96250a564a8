"""Bring work that was done outside a study into one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from punctum.io.export import replacing
from punctum.jobs.specimen import Specimen
from punctum.study.listing import unused_name
from punctum.study.record import points_file
from punctum.study.store import Study

IMAGE_FOLDER = "images"


def add_specimen(
    study: Study,
    specimen: Specimen,
    files: Mapping[str, Path],
    images: Mapping[str, Any],
    searched: bool,
) -> str:
    """Add a specimen, and return its name there. An image with no file is saved in the study."""
    name = unused_name(specimen.name, {entry.name for entry in study.entries})
    linked = {role: path for role, path in files.items() if path.exists()}
    for role in images.keys() - linked.keys():
        linked[role] = study.folder / IMAGE_FOLDER / f"{Path(points_file(name)).stem}_{role}.tif"
        linked[role].parent.mkdir(exist_ok=True)
        with replacing(linked[role]) as scratch:
            tifffile.imwrite(scratch, np.asarray(images[role]))
    study.add(
        name,
        points=specimen.points,
        shape=specimen.shape,
        files=linked,
        group=specimen.group,
        pixel_size_nm=specimen.pixel_size_nm,
        state="reviewed" if searched else "new",
        regions=specimen.regions,
        lines=specimen.lines,
        details=specimen.details,
    )
    return name
