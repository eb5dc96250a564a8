"""PNG, JPEG and BMP. Their dots per inch are a print setting, never a pixel size."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from punctum.io.formats.source import MAX_VALUES, Scene, Source


@contextmanager
def open_picture(path: Path) -> Iterator[list[Scene]]:
    yield [Scene("", partial(_source, path))]


def _source(path: Path) -> Source:
    import imagecodecs
    import PIL.Image

    PIL.Image.MAX_IMAGE_PIXELS = MAX_VALUES  # Its own limit would refuse a montage.
    with PIL.Image.open(path) as picture:
        grey = picture.mode in ("1", "L", "LA", "I", "I;16", "F")
        shape, is_png = (picture.height, picture.width), picture.format == "PNG"

    def load() -> NDArray[Any]:
        if is_png:  # Pillow would cut 16-bit colour down to 8 bits.
            data = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
            return data[..., 0] if data.shape[-1] < 3 else data[..., :3]
        with PIL.Image.open(path) as picture:
            return np.array(picture if grey else picture.convert("RGB"))

    return Source(shape, "YX", load) if grey else Source((*shape, 3), "YXS", load)
