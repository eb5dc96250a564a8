"""Finding each larva's files in a folder, and its group, time point and experiment."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from functools import cache
from itertools import chain, filterfalse
from pathlib import Path, PurePosixPath

from punctum.base.errors import InputError
from punctum.fish.settings import FishSettings
from punctum.io.images import IMAGE_SUFFIXES, read_image_info, split_address
from punctum.store.discover import Found
from punctum.store.findings import Findings, listed, problem_of
from punctum.store.links import absolute
from punctum.store.listing import Listing, unused_name
from punctum.store.record import Record
from punctum.store.sheet import TIME, folded, take_from_folders
from punctum.study.fish.channels import (
    BRIGHTFIELD,
    FLUORESCENCE,
    LIT,
    ROLE_WORDS,
    colour_role,
    lightness,
    read_channels,
    role_named,
    roles_of_files,
    wanted_colours,
    word_pattern,
)
from punctum.study.fish.colours import planes_of, with_planes
from punctum.study.fish.larva import Larva

NUMBERED_CHANNEL = r"(?:channel|ch|c|w)[ _]?\d\d?(?!\d)"
NOT_A_LARVA = word_pattern("masks?|overlay|merged?|composite")
WELL = re.compile(r"(?<![a-z\d])\d+[abcefg](?![a-z\d])", re.I)
"""Where names have 1a and 1b, 1d and 1h are wells and no times."""
ANY_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W\d_a-z]+|\d+")
Z_PLANE = re.compile(r"(?<![a-z])z[ _]?(\d+)(?![\d])", re.I)
MOST_FILES = 5
"""Of one larva, not counting the planes of a stack."""
SEPARATORS = " _.-"

Pairings = dict[frozenset[Path], dict[str, Path]]
"""The roles that sets of files already have in a study."""


def pair_files(
    record: Record[Larva], source: Path, listing: Listing, findings: Findings
) -> list[Found]:
    """Pair a folder's images into larvae. A pairing that the user has corrected stays as it is."""
    settings = FishSettings.from_dict(record.settings)
    by_hand = [s for s in record.specimens if any(link.chosen for link in s.files.values())]
    by_hand = [s for s in by_hand if all(link.path.exists() for link in s.files.values())]
    taken = {absolute(name) for name in (settings.template, settings.regions) if name}
    taken |= {link.address for larva in by_hand for link in larva.files.values()}
    files = {n: absolute(path) for n, path in listing.ending_in(IMAGE_SUFFIXES).items()}
    files = {name: path for name, path in files.items() if path not in taken}
    passed = [name for name, path in files.items() if NOT_A_LARVA.search(path.stem)]
    if passed and len(passed) < len(files):
        findings.notes.append(f"Passed over, as masks or overlays: {listed(passed)}.")
        files = {name: files[name] for name in filterfalse(set(passed).__contains__, files)}
    intact = [s for s in record.specimens if not any(link.fault() for link in s.images.values())]
    firsts = ({r: paths[0] for r, paths in planes_of(s.image_paths).items()} for s in intact)
    known = {frozenset(roles.values()): roles for roles in firsts}
    stacks = z_stacks(list(files))
    planes = {files[members[0]]: [files[name] for name in members] for members in stacks.values()}
    files = {name: files[members[0]] for name, members in stacks.items()}
    whole = {name for name, path in files.items() if _has_channels(path, known)}
    roles_known = {path: role for roles in known.values() for role, path in reversed(roles.items())}
    sets = pair_names(list(files), settings, whole, lambda n: _is_lit(files[n], roles_known))
    has_wells = any(WELL.search(name) for name in sets)
    found = list({larva.image_name: Found.of(larva) for larva in by_hand}.values())
    names = {item.name for item in found}
    for name, members in sets.items():
        marks = {files[member]: mark for member, mark in members.items()}
        try:
            roles = with_planes(_roles(marks, known, settings), planes)
        except (ValueError, OSError) as error:
            findings.problems.append(problem_of(name, error))
        else:
            found.append(Found(unused_name(name, names), roles, sheet=_sheet(name, has_wells)))
    return found


def pair_names(
    names: list[str],
    settings: FishSettings,
    whole: Container[str] = (),
    is_lit: Callable[[str], bool] | None = None,
) -> dict[str, dict[str, str]]:
    """Gather the files whose names differ only in a channel's word, such as ``bf`` or ``ch01``.

    Each larva's name maps to its files' names, and those to that word. The files in ``whole``
    have all their channels already. With ``is_lit``, which tells a brightfield file, any word will
    do if it parts one such file from dark ones.
    """
    given = (settings.brightfield, *wanted_colours(settings))
    words = [re.escape(word) for word in given if word and not word.isdigit()]
    parts = [name for name in names if name not in whole]
    paired = _paired(parts, word_pattern("|".join([*words, *ROLE_WORDS.values()])))
    # Numbered words may be wells (C1, C2), so they are tried last, on files that are still single.
    single = [name for name in parts if name not in paired and role_named(name) != BRIGHTFIELD]
    paired |= _paired(single, word_pattern(NUMBERED_CHANNEL))
    if is_lit is not None:
        bodies = {
            _key(larva) for larva, mark in paired.values() if role_named(mark) != FLUORESCENCE
        }
        rest = [name for name in parts if name not in paired or _key(paired[name][0]) not in bodies]
        paired |= _paired_by_looks(rest, cache(is_lit))
    spelt: dict[str, str] = {}
    sets: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        if name in paired:
            larva, mark = paired[name]
            sets[spelt.setdefault(_key(larva), larva)][name] = mark
    for name in names:
        if name not in paired:
            bare = _without_ending(name)
            sets[name if bare in sets else bare][name] = PurePosixPath(bare).name
    places = {name: place for place, name in enumerate(names)}
    return dict(sorted(sets.items(), key=lambda item: places[next(iter(item[1]))]))


def _paired(names: list[str], pattern: re.Pattern[str]) -> dict[str, tuple[str, str]]:
    """Return the larva's name and the channel's word of each file that has a partner."""
    readings = {name: list(_readings(name, pattern)) for name in names}
    marks = defaultdict(set)
    for larva, mark in chain.from_iterable(readings.values()):
        marks[_key(larva)].add(mark.casefold())
    shared = {
        name: next((reading for reading in each if len(marks[_key(reading[0])]) > 1), None)
        for name, each in readings.items()
    }
    return {name: reading for name, reading in shared.items() if reading}


def _paired_by_looks(names: list[str], is_lit: Callable[[str], bool]) -> dict[str, tuple[str, str]]:
    """Pair the files that differ in one word, whichever it is, if just one of them is lit."""
    sets: dict[tuple[int, str], dict[str, tuple[str, str]]] = defaultdict(dict)
    for name in names:
        bare = _without_ending(name)
        times = [time.span() for time in TIME.finditer(bare)]
        for place, word in enumerate(reversed(list(ANY_WORD.finditer(bare)))):
            if not any(start <= word.start() < stop for start, stop in times):
                larva = _without_word(bare, word)
                sets[place, _key(larva)][name] = larva, word[0]
    paired: dict[str, tuple[str, str]] = {}
    for _, members in sorted(sets.items()):
        is_free = 1 < len(members) <= MOST_FILES and not paired.keys() & members.keys()
        if is_free and sum(map(is_lit, members)) == 1:
            paired |= members
    return paired


def _without_word(path: str, word: re.Match[str]) -> str:
    *folders, stem = (part.strip(SEPARATORS) for part in _cut(path, word).split("/"))
    return "/".join([*filter(None, folders), stem or "larva"])


def _is_lit(path: Path, roles: dict[Path, str]) -> bool:
    if split_address(path)[1]:
        return False  # A file's scenes are different places, whatever they look like.
    if role := roles.get(path) or role_named(path.stem):
        return role == BRIGHTFIELD
    try:
        return lightness(next(iter(read_channels(path).values()))) >= LIT
    except InputError:
        return False  # It is named as a problem when it is added.


def z_stacks(names: list[str]) -> dict[str, list[str]]:
    """Gather the files that are planes of one stack, under their name without the plane's number.

    ``z1`` and ``z2`` may be two zebrafish, unless they are padded or follow another number.
    """
    planes: dict[str, list[tuple[int, str, bool]]] = defaultdict(list)
    for name in names:
        folder, slash, file = name.rpartition("/")
        if plane := Z_PLANE.search(file):
            is_sure = plane[1].startswith("0") or any(map(str.isdigit, file[: plane.start()]))
            planes[folder + slash + _cut(file, plane)].append((int(plane[1]), name, is_sure))
    stacks = {
        stack: [name for _, name, _ in sorted(each)]
        for stack, each in planes.items()
        if len(each) > 1 and any(is_sure for *_, is_sure in each) and stack not in names
    }
    stack_of = {name: stack for stack, members in stacks.items() for name in members}
    return {stack_of.get(name, name): stacks.get(stack_of.get(name, ""), [name]) for name in names}


def _readings(name: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """Yield the ways to split a file's name into a larva's name and a channel, likeliest first."""
    *folders, stem = _without_ending(name).split("/")
    splits = [(_cut(stem, hit) or "larva", hit[0]) for hit in pattern.finditer(stem)][::-1]
    for rest, mark in [*splits, (stem, "")]:
        yield "/".join([*folders, rest]), mark
    for place, folder in enumerate(folders):
        if pattern.fullmatch(folder):
            for rest, _ in [*splits, (stem, "")]:
                yield "/".join([*folders[:place], *folders[place + 1 :], rest]), folder


def _cut(name: str, word: re.Match[str]) -> str:
    return (name[: word.start()].rstrip(SEPARATORS) + name[word.end() :]).strip(SEPARATORS)


def _has_channels(path: Path, known: Pairings) -> bool:
    if frozenset([path]) in known:
        return len(known[frozenset([path])]) > 1
    try:
        return bool(read_image_info(path).channel_names)
    except InputError:
        return False  # It is named as a problem when it is added.


def _without_ending(name: str) -> str:
    return re.sub(r"(?i)\.ome$", "", str(PurePosixPath(name).with_suffix("")))


def _key(larva: str) -> str:
    return re.sub(r"[ _-]+", "_", folded(larva))


def _roles(marks: dict[Path, str], known: Pairings, settings: FishSettings) -> dict[str, Path]:
    """Return a larva's files by role. Telling them by their looks is slow, so it is done once.

    A colour that was once measured keeps its file and its role, and with them its hand work.
    """
    is_set = len(marks) > 1 and (settings.brightfield or settings.fluorescence)
    if frozenset(marks) in known and not is_set:
        return known[frozenset(marks)]
    names = [mark or "the file with no channel in its name" for mark in marks.values()]
    roles = roles_of_files(list(marks), settings, names)
    earlier = max((r for files, r in known.items() if files <= marks.keys()), key=len, default={})
    colours = [path for role, path in (*earlier.items(), *roles.items()) if role != BRIGHTFIELD]
    if len(marks) == 1:
        return roles
    colours = [path for path in dict.fromkeys(colours) if path != roles.get(BRIGHTFIELD)]
    body = {role: path for role, path in roles.items() if role == BRIGHTFIELD}
    return body | {colour_role(number): path for number, path in enumerate(colours)}


def _sheet(name: str, has_wells: bool) -> dict[str, str]:
    """Read the group from the subfolders, and any time point and experiment from the whole name.

    Of an age and a time since injection, the second is the time point. Neither names the larva.
    """
    *folders, larva = name.split("/")
    sheet = take_from_folders(folders, "time_point", 1) | take_from_folders(
        folders, "experiment", 1
    )
    times = [t for t in TIME.finditer(larva) if not (has_wells and t[0][-2:-1].isdigit())]
    if times and "time_point" not in sheet:
        since_injection = (time for time in times if time[0].casefold().endswith("pi"))
        sheet["time_point"] = next(since_injection, times[0])[0].casefold()
    for time in reversed(times):
        larva = _cut(larva, time) or larva
    return sheet | {"group": "/".join(folders), "replicate": larva}
