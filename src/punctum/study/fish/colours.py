"""Reading a larva's files: its brightfield, and each colour of fluorescence with its name."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.fish.planes import project
from punctum.fish.settings import FishSettings
from punctum.stats.robust import SD_PER_MAD
from punctum.study.fish import channels
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE, RGB, Images

PLANE = " plane "
"""A stack that has a file for each plane has roles such as ``fluorescence plane 2``."""
# A picture's second colour counts if this share of the first's range is its own.
_OWN_SIGNAL = 0.04
_OUTSHINES = 1.5
_OVER_NOISE = 10
OTHER_HUES = f"{FLUORESCENCE}, other hues"
"""The role of a picture's colours that are not measured, which may show the body."""
_WORD = re.compile(r"[^\W\d_]+\d*|\d+")


@dataclass(frozen=True)
class Stack:
    """The planes of one colour, as ``(y, x)`` or ``(z, y, x)``."""

    name: str
    pixels: NDArray[Any]


class Planes(dict[str, NDArray[Any]]):
    """One plane for each role, with the ``stacks`` that they were projected from."""

    def __init__(self, stacks: Mapping[str, Stack]) -> None:
        super().__init__(channels.flattened({role: stack.pixels for role, stack in stacks.items()}))
        self.stacks = dict(stacks)


def stacks_of(images: Images) -> dict[str, Stack]:
    """Return the colours among a larva's images, by role."""
    plain = {role: Stack(role, plane) for role, plane in images.items()}
    stacks = images.stacks if isinstance(images, Planes) else plain
    return {role: stack for role, stack in stacks.items() if role not in (BRIGHTFIELD, OTHER_HUES)}


def with_planes(roles: Mapping[str, Path], planes: Mapping[Path, list[Path]]) -> dict[str, Path]:
    """Add the further files of each stack, given its first."""
    return {
        f"{role}{PLANE}{number}" if number > 1 else role: path
        for role, first in roles.items()
        for number, path in enumerate(planes[first], start=1)
    }


def planes_of(files: Mapping[str, Path]) -> dict[str, list[Path]]:
    """Undo ``with_planes``."""
    numbered = defaultdict(list)
    for role, path in files.items():
        stack, _, number = role.partition(PLANE)
        numbered[stack].append((int(number or 1), path))
    return {role: [path for _, path in sorted(each)] for role, each in numbered.items()}


def read_larva(files: Mapping[str, Path], settings: FishSettings) -> Images:
    """Read one plane for the brightfield, and one for each colour that is to be measured."""
    return Planes(read_stacks(files, settings))


def read_stacks(
    files: Mapping[str, Path], settings: FishSettings, brightfield: bool = True
) -> dict[str, Stack]:
    """Read the brightfield and the colours that are to be measured, in the settings' order.

    A colour's role stays the same whichever others are measured, so its hand work stays with it.
    """
    read, planes = cache(_read_planes), planes_of(files)
    words = _telling_words({role: paths[0] for role, paths in planes.items()})
    body, colours = dict[str, Stack](), dict[str, Stack]()
    for role, paths in planes.items():
        if role != BRIGHTFIELD:
            colours |= colours_in(read(tuple(paths)), role, words[role], settings)
        elif brightfield:
            body[role] = Stack(role, _brightfield_in(read(tuple(paths)), paths[0], settings))
    measured = _wanted(colours, settings)
    rest = [n for n, hue in enumerate(RGB) if f"{FLUORESCENCE}, {hue}" not in measured]
    if brightfield and not body and 0 < len(rest) < len(RGB):
        picture = read(tuple(planes[FLUORESCENCE]))[""]
        if {RGB[n] for n in rest} & set(_separate_hues(picture)):
            body[OTHER_HUES] = Stack(OTHER_HUES, picture[..., rest].max(axis=-1))
    return body | measured


def _read_planes(paths: tuple[Path, ...]) -> Images:
    planes = [channels.read_channels(path) for path in paths]
    if len(planes) == 1:
        return planes[0]
    if len({tuple((name, part.shape) for name, part in plane.items()) for plane in planes}) > 1:
        raise InputError(f"{paths[0].name} and the other planes of its stack differ in size.")
    return {name: np.stack([plane[name] for plane in planes]) for name in planes[0]}


def _telling_words(files: Mapping[str, Path]) -> dict[str, str]:
    """Name each file by a word that the larva's other files lack, or else by a dye's word."""
    words = {
        path: _WORD.findall(path.with_suffix("").as_posix().casefold()) for path in files.values()
    }
    dye = channels.word_pattern(channels.ROLE_WORDS[FLUORESCENCE])
    names = {}
    for role, path in files.items():
        own = [
            w for w in words[path] if any(words[path].count(w) > o.count(w) for o in words.values())
        ]
        dyes = dye.findall(" ".join(own)) or ([] if own else dye.findall(path.stem))
        names[role] = (dyes or own or [FLUORESCENCE])[-1].casefold()
    return names


def _brightfield_in(found: Images, path: Path, settings: FishSettings) -> NDArray[Any]:
    roles = channels.by_role(found, settings) if len(found) > 1 else {BRIGHTFIELD: found[""]}
    if BRIGHTFIELD not in roles:
        raise InputError(f"{path.name} has no brightfield channel. Name it in the settings.")
    return roles[BRIGHTFIELD]


def colours_in(found: Images, role: str, word: str, settings: FishSettings) -> dict[str, Stack]:
    """Return a file's colours: itself, some of its channels, or the colours of a picture."""
    if len(found) > 1:
        names, stacks = list(found), list(found.values())
        numbers = channels.assign_roles(names, stacks.__getitem__, settings)
        own = [number for its_role, number in numbers.items() if its_role != BRIGHTFIELD]
        is_alone = len(found) == 2 and BRIGHTFIELD in numbers
        return {
            role if is_alone else f"{role}, channel {n + 1}": Stack(names[n].casefold(), stacks[n])
            for n in own
        }
    pixels, wanted = found[""], [word.casefold() for word in channels.wanted_colours(settings)]
    if not channels.is_rgb(pixels):
        return {role: Stack(word, pixels)}
    hues = [] if word in wanted else [hue for hue in wanted if hue in RGB]
    if not hues and (wanted or len(hues := _separate_hues(pixels)) < 2):
        named = word if wanted or word != FLUORESCENCE else hues[0]
        return {role: Stack(named, pixels[..., :3].max(axis=-1))}
    return {f"{role}, {hue}": Stack(hue, pixels[..., RGB.index(hue)]) for hue in hues}


def _separate_hues(picture: NDArray[Any]) -> list[str]:
    """List the colours of a picture that show something of their own, and not one dye's tint."""
    planes = (project(picture[..., n], FLUORESCENCE).astype(np.float32) for n in range(len(RGB)))
    hues = [cv2.medianBlur(np.nan_to_num(plane), 3)[::2, ::2] for plane in planes]
    hues = [hue - np.median(hue) for hue in hues]
    first, *others = np.argsort([-hue.sum() for hue in hues]).tolist()
    kept = [first]
    for other in others:
        # A tint, saturated or smeared by JPEG, is nowhere much brighter than the dye close by.
        nearby = cv2.dilate(np.max([hues[n] for n in kept], axis=0), np.ones((7, 7), np.uint8))
        own = hues[other] - _OUTSHINES * nearby.clip(min=0)
        noise = SD_PER_MAD * np.median(np.abs(hues[other]))
        if own.max() > max(_OWN_SIGNAL * hues[first].max(), _OVER_NOISE * noise):
            kept.append(other)
    return [RGB[n] for n in sorted(kept)]


def _wanted(colours: dict[str, Stack], settings: FishSettings) -> dict[str, Stack]:
    """Pick among separate files. One that the pairing chose by its number has no name to match."""
    roles = list(colours)
    names: Sequence[str] = [stack.name for stack in colours.values()]
    words = [word for word in channels.wanted_colours(settings) if not word.isdigit()]
    picked = [roles[n] for word in words if (n := channels.chosen(names, word)) is not None]
    named = {role: colours[role] for role in picked or roles}
    # Two channels of one name are still two colours.
    return {
        role: replace(stack, name=f"{stack.name} {place + 1}")
        if names.count(stack.name) > 1
        else stack
        for place, (role, stack) in enumerate(named.items())
    }
