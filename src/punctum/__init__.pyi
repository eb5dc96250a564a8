from . import fish as fish
from . import gold as gold
from . import io as io
from . import receptors as receptors
from . import spatial as spatial
from . import study as study
from . import vegf as vegf
