"""A picture compressed once, for PNG, SVG and PDF alike.

matplotlib takes seconds to put a micrograph into each. So it is given a picture of one pixel, and
the real one then takes that one's place.
"""

import re
import struct
import zlib
from base64 import b64encode
from dataclasses import dataclass

import imagecodecs
import numpy as np

from punctum.study.view.pixels import Picture

STAND_IN = np.zeros((1, 1, 3), np.uint8)
LESS_THE_ROW_ABOVE = 2
"""The number of that filter of PNG's, which PDF shares."""
INCHES_PER_METRE = 1 / 0.0254


@dataclass(frozen=True)
class Compressed:
    """A grey or RGB picture, without loss."""

    rows: int
    columns: int
    is_grey: bool
    stream: bytes

    @classmethod
    def of(cls, picture: Picture) -> "Compressed":
        """Compress a picture."""
        rows = picture.reshape(len(picture), -1)
        filtered = np.empty((len(rows), rows.shape[1] + 1), np.uint8)
        filtered[:, 0], filtered[0, 1:] = LESS_THE_ROW_ABOVE, rows[0]
        np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
        stream = bytes(imagecodecs.deflate_encode(filtered, level=1))  # type: ignore[arg-type]
        return cls(len(picture), picture.shape[1], picture.ndim == 2, stream)

    def as_png(self, dpi: float) -> bytes:
        """Return a PNG file."""
        per_metre, colour_type = round(dpi * INCHES_PER_METRE), 0 if self.is_grey else 2
        chunks = {
            b"IHDR": struct.pack(">2I5B", self.columns, self.rows, 8, colour_type, 0, 0, 0),
            b"pHYs": struct.pack(">2IB", per_metre, per_metre, 1),
            b"IDAT": self.stream,
            b"IEND": b"",
        }
        parts = [b"\x89PNG\r\n\x1a\n"]
        for name, body in chunks.items():
            check = zlib.crc32(body, zlib.crc32(name))
            parts += [struct.pack(">I", len(body)), name, body, struct.pack(">I", check)]
        return b"".join(parts)

    def into_svg(self, svg: bytes, dpi: float) -> bytes:
        """Return an SVG file with this picture for its stand-in."""
        stand_in = _last(rb'<image [^>]*? transform="matrix\(([^)]*)\)"[^>]*>', svg)
        across, _, _, down, x, y = map(float, stand_in[1].split())
        head = (
            f'<image x="{x}" y="{y}" width="{across}" height="{down}" preserveAspectRatio="none" '
            'style="image-rendering:pixelated" xlink:href="data:image/png;base64,'
        )
        image = [head.encode(), b64encode(self.as_png(dpi)), b'"/>']
        return b"".join([svg[: stand_in.start()], *image, svg[stand_in.end() :]])

    def into_pdf(self, pdf: bytes) -> bytes:
        """Return a PDF file with this picture for its stand-in, by PDF's incremental update."""
        number = int(_last(rb"/I1 (\d+) 0 R", pdf)[1])
        trailer = _last(rb"trailer\s*<<([^>]*)>>\s*startxref\s*(\d+)", pdf)
        space, colours = ("DeviceGray", 1) if self.is_grey else ("DeviceRGB", 3)
        head = (
            f"{number} 0 obj\n<< /Type /XObject /Subtype /Image /Width {self.columns} "
            f"/Height {self.rows} /ColorSpace /{space} /BitsPerComponent 8 /Filter /FlateDecode "
            f"/DecodeParms << /Predictor 12 /Colors {colours} /Columns {self.columns} >> "
            f"/Length {len(self.stream)} >>\nstream\n"
        )
        body = [pdf, head.encode(), self.stream, b"\nendstream\nendobj\n"]
        index = (
            f"xref\n0 1\n0000000000 65535 f \n{number} 1\n{len(pdf):010d} 00000 n \n"
            f"trailer\n<<{trailer[1].decode()}/Prev {int(trailer[2])} >>\n"
            f"startxref\n{sum(map(len, body))}\n%%EOF\n"
        )
        return b"".join([*body, index.encode()])


def _last(pattern: bytes, text: bytes) -> re.Match[bytes]:
    return list(re.finditer(pattern, text))[-1]
