"""What domains would do to VEGF signalling: receptors that crowd together pair more often."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
