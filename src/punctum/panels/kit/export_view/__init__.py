"""Export view: what napari's canvas shows, as a figure for print."""
