"""The simulated micrographs on which a new user starts."""

from pathlib import Path
from typing import Any

import tifffile

from punctum.gold.micrographs import Micrograph, simulate_micrograph

SAMPLE_NAME = "Simulated micrograph"
SAMPLE_SETTINGS = {"diameter": "10nm"}
STUDY_SHAPE = (900, 900)
STUDY_COUNTS = {"control": (110, 95, 125), "treated": (190, 220, 175)}


def write_sample(folder: Path) -> dict[str, Any]:
    """Write the images of a simulated study, and return the settings that suit them."""
    for group, counts in STUDY_COUNTS.items():
        for number, count in enumerate(counts, 1):
            made = simulate_micrograph(STUDY_SHAPE, seed=count, n_particles=count)
            write_micrograph(made, folder / group / f"simulated_{number}.tif")
    return SAMPLE_SETTINGS


def write_micrograph(made: Micrograph, path: Path) -> None:
    """Save a simulated micrograph with its pixel size."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scale = (1 / made.pixel_size_nm,) * 2
    tifffile.imwrite(path, made.image, imagej=True, resolution=scale, metadata={"unit": "nm"})
