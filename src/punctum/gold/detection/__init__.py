"""Finding gold particles in a micrograph from their diameter alone.

A search shrinks the image (`planes`), maps its grey levels and lettering (`levels`), finds dark
places (`peaks`) and measures them (`rays`). The surest of them show what a particle looks like in
this image (`survey`, `reference`). Every place is then compared with that (`scoring`), with its
neighbours painted out where particles touch (`crowds`).
"""

from .area import imaged_area
from .pointer import measure_particle, snap_to_particle
from .search import detect, find_candidates

__all__ = ["detect", "find_candidates", "imaged_area", "measure_particle", "snap_to_particle"]
