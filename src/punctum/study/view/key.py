"""The strip under a view: its legend, scale bar and colour bars, which so hide no data."""

import math
import textwrap
from dataclasses import dataclass, field, replace

import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from punctum.base.units import NM_PER_UNIT
from punctum.study.style import fonts_for
from punctum.study.view.description import BLANK, Field, Plane, View
from punctum.study.view.marks import Marks
from punctum.study.view.pixels import blended, coloured

# In points.
TEXT_PT, ROW, GAP, MARGIN, SYMBOL = 7.0, 10.0, 8.0, 2.0, 6.0
BAR_HEIGHT, RAMP_HEIGHT, RAMP_WIDTH = 2.5, 6.0, 150.0
LONGEST_BAR = 0.25
"""As a share of the field's width."""
RAMP_STEPS = 64
INK, FRAME = "#000000", "#b0b0b0"


@dataclass(frozen=True)
class Lettering:
    """A text, and how it is aligned on its place."""

    text: str
    x: float
    y: float
    align: str = "left"


@dataclass
class Key:
    """Shapes and texts, in points from the figure's left edge and down from the image's foot."""

    height: float = MARGIN
    shapes: list[Marks] = field(default_factory=list)
    texts: list[Lettering] = field(default_factory=list)


def scale_bar(view: View) -> tuple[float, str]:
    """Return a round length, in the view's pixels and in words."""
    size = view.pixel_size_nm or 1.0
    longest = LONGEST_BAR * view.field.shape[1] * size
    power = 10.0 ** math.floor(math.log10(longest))
    length = power * max(step for step in (1, 2, 5) if step == 1 or step * power <= longest)
    if view.pixel_size_nm is None:
        return length, f"{length:g} px"
    unit = "µm" if length >= NM_PER_UNIT["µm"] else "nm"
    return length / size, f"{length / NM_PER_UNIT[unit]:g} {unit}"


def key_of(view: View, marks: list[Marks], width: float, pixels_per_pt: float) -> Key:
    """Lay out the strip of a figure that is ``width`` points wide."""
    key, (length, words) = Key(), scale_bar(view)
    right, middle = width - MARGIN, key.height + ROW / 2
    left = right - length / pixels_per_pt
    bar = _box(left, middle - BAR_HEIGHT / 2, right, middle + BAR_HEIGHT / 2)
    key.shapes.append(Marks("Scale bar", INK, "patch", [bar]))
    key.texts.append(Lettering(words, left - 3, middle, "right"))
    planes = [plane for plane in view.planes if plane.extent.within(view.field)]
    entries = [*sorted(marks, key=lambda own: own.form == "line"), *_channels(planes)]
    entries += [_tint(own, colour, name) for own in planes for colour, name in own.key.items()]
    _add_legend(key, entries, left - 3 - text_width(words) - GAP, right)
    scales = {(p.unit, p.limits, p.gamma, p.colours.tobytes()): p for p in planes if p.unit}
    for heatmap in scales.values():
        _add_colour_bar(key, heatmap, view, width)
    key.height += MARGIN
    return key


def _channels(planes: list[Plane]) -> list[Marks]:
    """Name the images that are shown in a colour, as fluorescence is."""
    dyed = [p for p in planes if not p.unit and p.pixels.ndim == 2 and np.ptp(p.colours[-1, :3])]
    return [Marks(plane.name, to_hex(plane.colours[-1]), "patch") for plane in dyed]


def _tint(plane: Plane, colour: str, name: str) -> Marks:
    if colour == BLANK:
        return Marks(name, FRAME, "frame")
    red, green, blue = (1 - plane.opacity * (1 - part) for part in to_rgb(colour))
    return Marks(name, to_hex((red, green, blue)), "patch")


def _add_legend(key: Key, entries: list[Marks], first_right: float, right: float) -> None:
    """Fill rows with the entries. The first row is shared with the scale bar."""
    x, limit, indent = MARGIN, first_right, SYMBOL + 3
    named = {(entry.name, entry.colour): entry for entry in reversed(entries)}
    for name, colour in dict.fromkeys((entry.name, entry.colour) for entry in entries):
        lines = wrapped(name, right - MARGIN - indent)
        needed = indent + max(map(text_width, lines))
        if x + needed > limit or (len(lines) > 1 and x > MARGIN):
            x, limit, key.height = MARGIN, right, key.height + ROW
        entry, y = named[name, colour], key.height + ROW / 2
        symbol = Path.circle((x + SYMBOL / 2, y), 0.35 * SYMBOL)
        if entry.form == "line":
            symbol = Path([(x, y), (x + SYMBOL, y)])
        elif entry.form in ("patch", "frame"):
            symbol = _box(x, y - SYMBOL / 2, x + SYMBOL, y + SYMBOL / 2)
        key.shapes.append(replace(entry, paths=[symbol]))
        key.texts += [Lettering(line, x + indent, y + n * ROW) for n, line in enumerate(lines)]
        x, key.height = x + needed + GAP, key.height + (len(lines) - 1) * ROW
    key.height += ROW


def _add_colour_bar(key: Key, heatmap: Plane, view: View, width: float) -> None:
    """A heatmap lets its image show through, so its bar lies on that image's usual colour."""
    images = [plane for plane in view.planes if not plane.unit]
    sample = blended(images, heatmap.extent.within(view.field) or view.field, _sampling(view.field))
    covered = sample[(sample < 255).any(axis=-1)]
    ground = np.median(covered, axis=0) if len(covered) else np.full(3, 255)
    low, high = heatmap.limits
    values = low + (high - low) * (np.arange(RAMP_STEPS) + 0.5) / RAMP_STEPS
    ramp = coloured(heatmap, values[None])[0] / 255
    left, top = (width - RAMP_WIDTH) / 2, key.height + 3
    foot = top + RAMP_HEIGHT
    for step, colour in enumerate(ramp[:, :3] + (1 - ramp[:, 3:]) * ground / 255):
        # Each reaches to the end and is covered by the next, so that no seam shows.
        box = _box(left + RAMP_WIDTH * step / RAMP_STEPS, top, left + RAMP_WIDTH, foot)
        key.shapes.append(Marks("", to_hex(colour.clip(0, 1)), "patch", [box]))
    for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high):
        if low <= tick <= high:
            x = left + RAMP_WIDTH * (tick - low) / (high - low)
            key.shapes.append(Marks("", INK, "patch", [_box(x - 0.25, foot, x + 0.25, foot + 2)]))
            number = f"{tick:,.6g}".replace("-", "−")
            key.texts.append(Lettering(number, x, foot + 2 + ROW / 2, "center"))
    key.height = foot + 2 + ROW
    for line in wrapped(heatmap.unit, width - 2 * MARGIN):
        key.texts.append(Lettering(line, width / 2, key.height + ROW / 2, "center"))
        key.height += ROW


def _sampling(field: Field) -> float:
    return min(128 / max(field.shape), 1)


def _box(left: float, top: float, right: float, foot: float) -> Path:
    return Path([(left, top), (right, top), (right, foot), (left, foot), (left, top)], closed=True)


def text_width(text: str) -> float:
    """Return a line's length in points."""
    font = FontProperties(family=fonts_for(text), size=TEXT_PT)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def wrapped(text: str, width: float) -> list[str]:
    """Break a text into lines of at most so many points."""
    letters, lines = len(text), [" ".join(text.split())]
    while max(map(text_width, lines)) > width and letters > 1:
        letters = int(0.9 * letters)
        lines = textwrap.wrap(text, letters)
    return lines
