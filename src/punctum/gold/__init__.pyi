from . import domains as domains
from . import signalling as signalling
from .clusters import cluster as cluster
from .detection import detect as detect
from .domains import fit_domains as fit_domains
from .micrographs import simulate_micrograph as simulate_micrograph
from .outlines import footprints as footprints
from .sizes import Size as Size
