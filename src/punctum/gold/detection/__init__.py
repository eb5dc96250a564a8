"""Finding gold particles in a micrograph from their diameter alone."""

from .search import detect, find_candidates, measure_particle, snap_to_particle

__all__ = ["detect", "find_candidates", "measure_particle", "snap_to_particle"]
