"""A view as PNG, TIFF, SVG and PDF files."""

from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import tifffile
from matplotlib import rc_context
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.io.export import replacing
from punctum.study.style import apply_style
from punctum.study.view.description import View
from punctum.study.view.drawing import ViewDrawing
from punctum.study.view.encoding import STAND_IN, Compressed
from punctum.study.view.pixels import Picture, blended
from punctum.study.writing import SAVE_OPTIONS, VECTOR_STYLE

RASTERS, VECTORS = (".png", ".tif", ".tiff"), (".svg", ".pdf")


def write_view(view: View, *paths: Path, progress: Progress = no_progress) -> Picture | None:
    """Save a view according to each ending. Return its RGB pixels, if PNG or TIFF was asked for."""
    for path in paths:
        if path.suffix.lower() not in RASTERS + VECTORS:
            raise InputError(f"{path.name}: a view is saved as PNG, TIFF, SVG or PDF.")
    drawing = ViewDrawing(view)
    page = drawing.page
    picture = blended(view.planes, view.field, page.zoom, part_of(progress, 0, 0.5))
    if vectors := [path for path in paths if path.suffix.lower() in VECTORS]:
        figure, image = _figure(drawing, STAND_IN), Compressed.of(_grey_if_so(picture))
        for path in vectors:
            progress(0.6, f"Writing {path.name}")
            _write_vector(figure, image, page.dpi, path)
    if not (rasters := [path for path in paths if path not in vectors]):
        return None
    progress(0.7, "Drawing the overlays")
    renderer = RendererAgg(page.columns, drawing.rows, page.dpi)
    canvas, (rows, columns) = np.asarray(renderer.buffer_rgba()), picture.shape[:2]
    canvas[:] = 255
    cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA, canvas[:rows, page.margin : page.margin + columns])
    del picture
    _figure(drawing, None).draw(renderer)
    whole = np.asarray(cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB))
    for path in rasters:
        progress(0.8, f"Writing {path.name}")
        _write_raster(whole, page.dpi, path)
    return whole


def _figure(drawing: ViewDrawing, picture: Picture | None) -> Figure:
    """Without a picture the figure is clear, to be drawn over one."""
    figure = Figure(drawing.inches, drawing.page.dpi, frameon=picture is not None)
    drawing.draw(figure.add_axes((0, 0, 1, 1)), picture)
    apply_style(figure)
    return figure


def _grey_if_so(picture: Picture) -> Picture:
    red, green, blue = cv2.split(picture)
    return red if np.array_equal(red, green) and np.array_equal(red, blue) else picture


def _write_vector(figure: Figure, image: Compressed, dpi: float, path: Path) -> None:
    drawn, kind = BytesIO(), path.suffix[1:].lower()
    # matplotlib gives PDF an image's rows from the last up, unless they are said to be so already.
    figure.axes[0].images[0].origin = "lower" if kind == "pdf" else "upper"
    with rc_context(VECTOR_STYLE):
        figure.savefig(drawn, format=kind, **SAVE_OPTIONS[kind])
    with replacing(path) as scratch:
        plain = drawn.getvalue()
        scratch.write_bytes(image.into_svg(plain, dpi) if kind == "svg" else image.into_pdf(plain))


def _write_raster(picture: Picture, dpi: float, path: Path) -> None:
    with replacing(path) as scratch:
        if path.suffix.lower() == ".png":
            scratch.write_bytes(Compressed.of(picture).as_png(dpi))
        else:
            tifffile.imwrite(scratch, picture, compression="lzw", resolution=(dpi, dpi))
