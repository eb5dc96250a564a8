"""The fluorescent signal of a larva: outlined first, then divided into the mass and foci."""

from punctum.fish.foci.detection import detect, find_objects

__all__ = ["detect", "find_objects"]
