"""Leica LIF files. Each series is a scene, as is each stage position within a series."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.calibration import in_nm
from punctum.io.formats.source import Scene, Source

if TYPE_CHECKING:
    from liffile import LifImage

POSITION = "M"
DIMENSION_NUMBERS = {"X": 1, "Y": 2, "Z": 3}


@contextmanager
def open_lif(path: Path) -> Iterator[list[Scene]]:
    from liffile import LifFile, LifImage

    with LifFile(path) as file:
        scenes = []
        for image in file.images:
            if not isinstance(image, LifImage):
                continue  # Photon arrival times, from which the series beside them was made.
            block = image.memory_block
            if block.offset + block.size > path.stat().st_size or block.size < image.nbytes:
                raise InputError(f"{path.name} is cut short, in its series {image.path}.")
            positions = image.sizes.get(POSITION, 1)
            for n in range(positions):
                name = f"{image.path} position {n + 1}" if positions > 1 else image.path
                scenes.append(Scene(name, partial(_source, image, n)))
        yield scenes


def _source(image: "LifImage", position: int) -> Source:
    sizes = {axis: length for axis, length in image.sizes.items() if axis != POSITION}
    steps = {axis: _step_nm(image.xml_element, axis) for axis in DIMENSION_NUMBERS}
    axes = "".join(axis[0] for axis in sizes)
    if axes.removesuffix("S").endswith("ZX"):  # A vertical section, whose rows run in depth.
        axes = axes.translate(str.maketrans("YZ", "ZY"))
        steps["Y"], steps["Z"] = steps["Z"], steps["Y"]

    def load() -> NDArray[Any]:
        if POSITION not in image.sizes:
            return image.asarray()
        mapped = image.asarray(mode="c", out="memmap")
        return np.array(np.moveaxis(mapped, image.dims.index(POSITION), 0)[position])

    return Source(
        tuple(sizes.values()),
        axes,
        load,
        sizes=(steps["Y"], steps["X"]),
        z_step_nm=steps["Z"],
        channel_names=_channel_names(image.xml_element),
    )


def _step_nm(series: ElementTree.Element, axis: str) -> float | None:
    """Return the step along an axis, whose length runs from its first sample to its last."""
    number = DIMENSION_NUMBERS[axis]
    record = series.find(f"Data/Image/ImageDescription/Dimensions/*[@DimID='{number}']")
    if record is None or (steps := int(record.attrib["NumberOfElements"]) - 1) < 1:
        return None
    return in_nm(abs(float(record.attrib["Length"])) / steps, record.get("Unit"))


def _channel_names(series: ElementTree.Element) -> tuple[str, ...]:
    """Name each channel by its dye, or the name that the user gave it, or else its colour."""
    channels = series.findall("Data/Image/ImageDescription/Channels/ChannelDescription")
    dyes = [one.findtext("ChannelProperty[Key='DyeName']/Value", "") for one in channels]
    given = [
        one.get("UserDefName") or one.get("FluoCubeName", "")
        for one in series.iterfind("Data/Image/Attachment/*/WideFieldChannelConfigurator/*")
        if one.tag == "WideFieldChannelInfo"
    ]
    if len(given) != len(channels):
        given = [""] * len(channels)
    return tuple(
        dye.removeprefix("Leica/") or name or channel.get("LUTName", "")
        for dye, name, channel in zip(dyes, given, channels, strict=True)
    )
