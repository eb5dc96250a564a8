"""Telling brightfield from fluorescence, among files, layers or the channels of one image."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.fish.planes import Channel, project, shrink
from punctum.fish.settings import FishSettings
from punctum.io.images import read_image
from punctum.store.batch import Images

BRIGHTFIELD: Channel = "brightfield"
FLUORESCENCE: Channel = "fluorescence"
ROLES = (BRIGHTFIELD, FLUORESCENCE)

ROLE_WORDS = {
    BRIGHTFIELD: "bright[ _-]?field|bright|bf|dic|phase|ph|trans(?:mitted|mission)?"
    "|tl|t[ -]?pmt|esid|white|dark[ _-]?field",
    FLUORESCENCE: "fluor?(?:escen(?:ce|t))?|flu|fl|e?[gyc]fp|m?rfp|m?cherry|dsred|(?:td)?tomato"
    "|(?:cm-?)?di[io]|fitc|tritc|cy[357]|dapi|green|red",
}
RGB = ("red", "green", "blue")
MOST_CHANNELS = 4
"""An unlabelled axis that is longer than this is a z-stack."""
LIT = 0.15
"""The least ``lightness`` of a brightfield image."""


def role_named(name: str) -> Channel | None:
    """Return the role that the last telling word of a name stands for, if it has one."""
    hits = [
        (match.start(), role)
        for role, words in ROLE_WORDS.items()
        for match in word_pattern(words).finditer(name)
    ]
    return max(hits)[1] if hits else None


def word_pattern(words: str) -> re.Pattern[str]:
    """Match any of these as a whole word, in ``fish1bf``, ``fish_BF`` or ``fishBF``."""
    return re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{words})(?![A-Za-z])")


def lightness(image: NDArray[Any]) -> float:
    """Return near 1 for a dark thing on a lit field, and near 0 for bright things in the dark."""
    plane = np.nan_to_num(project(image, BRIGHTFIELD).astype(np.float32))
    small, _ = shrink(plane, min(1, 128 / max(plane.shape)))
    dark, most, top = np.percentile(small, [0.3, 70, 99.7])
    return float((most - dark) / (top - min(dark, 0) or 1))


def wanted_colours(settings: FishSettings) -> list[str]:
    """List the fluorescence channels that the settings name. With none, all are measured."""
    return [word.strip() for word in (settings.fluorescence or "").split(",") if word.strip()]


def colour_role(number: int) -> str:
    """Return the role of a larva's first, second or later file of fluorescence, counted from 0."""
    return f"{FLUORESCENCE} {number + 1}" if number else FLUORESCENCE


def assign_roles(
    names: Sequence[str], pixels: Callable[[int], NDArray[Any]], settings: FishSettings
) -> dict[str, int]:
    """Say which of one larva's images has which role: as set, else by name, else by its looks."""
    brightfield = chosen(names, settings.brightfield)
    colours = [n for word in wanted_colours(settings) if (n := chosen(names, word)) is not None]
    if brightfield in colours:
        raise InputError("The brightfield and the fluorescence cannot be the same channel.")
    named = {
        n: role_named(name) for n, name in enumerate(names) if n not in (brightfield, *colours)
    }
    if brightfield is None:
        options = [n for n, role in named.items() if role == BRIGHTFIELD]
        if not options:
            lights = {n: lightness(pixels(n)) for n, role in named.items() if role is None}
            options = [n for n, light in lights.items() if light >= LIT]
            options = [max(options, key=lights.__getitem__)] if options else []
        _refuse_several(BRIGHTFIELD, options, names)
        brightfield = next(iter(options), None)
    if not colours:
        rest = [n for n, role in named.items() if role != BRIGHTFIELD and n != brightfield]
        colours = [n for n in rest if named[n]] or rest
        in_rgb = {word.casefold() for word in wanted_colours(settings)} <= set(RGB)
        if rest and settings.fluorescence and not (in_rgb and is_rgb(pixels(colours[0]))):
            raise InputError(
                f"There is no channel '{settings.fluorescence}' among {', '.join(names)}."
            )
        for unnamed in (n for n in colours if brightfield is not None and named[n] is None):
            lit, dark = (lightness(pixels(n)) for n in (brightfield or 0, unnamed))
            if dark >= max(LIT, lit / 2):
                _refuse_several(FLUORESCENCE, sorted([brightfield or 0, unnamed]), names)
    if brightfield is None and settings.fluorescence:
        # A colour that is not to be measured, such as a vessel reporter, may show the body.
        brightfield = next((n for n in range(len(names)) if n not in colours), None)
    roles: dict[str, int] = {} if brightfield is None else {BRIGHTFIELD: brightfield}
    return roles | {colour_role(place): n for place, n in enumerate(dict.fromkeys(colours))}


def is_rgb(image: NDArray[Any]) -> bool:
    """Say whether an image's last axis holds the colours of a picture."""
    return image.ndim > 2 and image.shape[-1] in (3, 4)


def channels_of(data: NDArray[Any], axes: str, names: Sequence[str] = ()) -> Images:
    """Split an image into its channels, by name. ``axes`` are those of ``io.read_image``.

    A short stack in which only one plane is lit holds channels, whatever its file says.
    """
    if "T" in axes:
        raise InputError("This is a time series. Save each time point as a file of its own.")
    for axis, letter in enumerate(axes):
        parts = np.moveaxis(data, axis, 0)
        unlabelled = letter == "Z" and "C" not in axes and 1 < len(parts) <= MOST_CHANNELS
        if letter == "C" or (unlabelled and _has_one_lit(parts)):
            numbered = [f"Channel {number + 1}" for number in range(len(parts))]
            return dict(
                zip(names if len(set(names)) == len(parts) else numbered, parts, strict=True)
            )
    return {"": data}


def read_channels(path: Path) -> Images:
    """Read the channels of a file."""
    image = read_image(path)
    try:
        return channels_of(image.data, image.axes, image.channel_names)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def by_role(channels: Images, settings: FishSettings) -> Images:
    """Return the channels of one image by their roles."""
    stacks = list(channels.values())
    roles = assign_roles(list(channels), stacks.__getitem__, settings)
    return {role: stacks[number] for role, number in roles.items()}


def roles_of_files(
    paths: Sequence[Path], settings: FishSettings, names: Sequence[str] | None = None
) -> dict[str, Path]:
    """Give one larva's files their roles. ``names`` are the parts of their paths that tell."""
    read = cache(read_channels)
    if len(paths) == 1 and len(channels := read(paths[0])) > 1:
        roles = by_role(channels, settings)
        return {role: paths[0] for role in ROLES if role in roles}
    names = names or [path.stem for path in paths]
    numbers = assign_roles(names, lambda n: next(iter(read(paths[n]).values())), settings)
    return {role: paths[number] for role, number in numbers.items()}


def flattened(stacks: Mapping[str, Any]) -> Images:
    """Project each role's stack or colours onto one plane, and check that the planes agree."""
    planes: Images = {
        role: project(stack, BRIGHTFIELD if role == BRIGHTFIELD else FLUORESCENCE)
        for role, stack in stacks.items()
    }
    if len({plane.shape for plane in planes.values()}) > 1:
        sizes = (f"the {role} is {p.shape[1]} x {p.shape[0]} px" for role, p in planes.items())
        raise InputError(f"The channels differ in size: {' and '.join(sizes)}.")
    return planes


def _has_one_lit(images: Iterable[NDArray[Any]]) -> bool:
    *_, second, first = sorted(map(lightness, images))
    return first >= LIT and second < first / 2


def chosen(names: Sequence[str], wanted: str | None) -> int | None:
    """Find the channel that a setting names, by a word of its name or by its number."""
    if not wanted:
        return None
    if wanted.isdigit() and len(names) > 1 and 0 < int(wanted) <= len(names):
        return int(wanted) - 1
    word = word_pattern(re.escape(wanted) + r"(?!\d)")
    hits = [number for number, name in enumerate(names) if word.search(name)]
    return hits[0] if len(hits) == 1 else None


def _refuse_several(role: Channel, options: Sequence[int], names: Sequence[str]) -> None:
    if len(options) > 1:
        raise InputError(
            f"{' and '.join(names[n] for n in options)} could each be the {role}. "
            f"Name the right one as the {role} channel (--{role})."
        )
