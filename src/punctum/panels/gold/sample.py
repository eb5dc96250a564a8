"""The simulated micrograph in napari's sample menu."""

from typing import Any

from punctum.gold.micrographs import simulate_micrograph
from punctum.study.gold.sample import SAMPLE_NAME, SAMPLE_SETTINGS


def simulated_micrograph() -> list[tuple[Any, dict[str, Any], str]]:
    """Return the sample as layer data."""
    sample = simulate_micrograph()
    metadata = {"pixel_size_nm": sample.pixel_size_nm, "diameter": SAMPLE_SETTINGS["diameter"]}
    return [(sample.image, {"name": SAMPLE_NAME, "metadata": metadata}, "image")]
