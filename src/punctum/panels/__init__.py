"""The docked widgets and their layers: the only place that imports Qt or napari."""
