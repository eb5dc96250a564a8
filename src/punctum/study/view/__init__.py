"""A field of an image with its overlays, as a figure at the image's full resolution."""
