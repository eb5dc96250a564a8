"""Finding gold particles in a micrograph from their diameter alone.

A small trained network (`network`) finds and measures spots in an image (`spots`). The surest show
what each size looks like (`looks`), and every spot is scored against that (`scoring`). A user's
corrections can refit this last step (`learning`).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
