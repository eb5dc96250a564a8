"""Bring work that was done on one image at a time into a study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from punctum.io.export import replacing
from punctum.store.entry import Entry
from punctum.store.listing import unused_name
from punctum.store.record import points_file
from punctum.store.specimen import SENSITIVITY, Specimen
from punctum.store.study import Study
from punctum.study.registry import kind_named

IMAGE_FOLDER = "images"


def add_specimen(
    study: Study,
    specimen: Specimen,
    files: Mapping[str, Path],
    images: Mapping[str, Any],
    settings: Mapping[str, Any],
    detected_with: Mapping[str, Any] | None,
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
        state="new" if specimen.points.empty else "reviewed",
        regions=specimen.regions,
        lines=specimen.lines,
        details=specimen.details | {SENSITIVITY: settings[SENSITIVITY]},
    )
    if detected_with is not None:
        mark_detected(study, name, detected_with)
    return name


def mark_detected(study: Study, name: str, settings: Mapping[str, Any]) -> None:
    """Record a detection that no batch made, so that a batch knows whether to repeat it."""
    entry = study.entry(name)
    stamp = kind_named(study.kind).detector.stamp(entry, study.settings | dict(settings))
    study.update(name, stamp=stamp, state="detected" if entry.state == "new" else entry.state)


def was_searched(entry: Entry, specimen: Specimen) -> bool:
    """Say whether an entry has a count, be it zero."""
    return bool(entry.stamp or entry.state in ("detected", "reviewed") or len(specimen.points))
