"""Fluorescent foci and the injected mass, found with no threshold to tune."""

from punctum.fish.foci.detection import detect, find_candidates, measure_focus, snap_to_focus
from punctum.fish.foci.measuring import Focus

__all__ = ["Focus", "detect", "find_candidates", "measure_focus", "snap_to_focus"]
