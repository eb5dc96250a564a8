"""The docked widgets and their layers: the only place that imports Qt or napari."""

import gc

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    """Load a panel for napari, while the garbage collector rests.

    The libraries' new objects would make it search all of napari's twice, to find nothing. That
    was a third of the wait for the first panel.
    """
    if name not in __all__ or not gc.isenabled():
        return _load(name)
    gc.disable()
    try:
        return _load(name)
    finally:
        # This pair files the new objects among the old ones, so that no search is left owing.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
