"""Finding each larva's files in a folder, and its group, time point and experiment."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import chain, filterfalse
from pathlib import Path, PurePosixPath

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.fish.settings import BY_HAND, FishSettings
from punctum.io.images import IMAGE_SUFFIXES, read_image_info
from punctum.spatial.corrections import is_corrected
from punctum.store.discover import Found, add_images
from punctum.store.entry import Entry, absolute
from punctum.store.findings import Findings, listed, problem_of
from punctum.store.listing import list_files, name_and_group
from punctum.store.study import Study
from punctum.study.fish.channels import (
    BRIGHTFIELD,
    ROLE_WORDS,
    ROLES,
    role_named,
    roles_of_files,
    word_pattern,
)

NUMBERED_CHANNEL = r"(?:channel|ch|c|w)[ _]?\d\d?(?!\d)"
NOT_A_LARVA = word_pattern("masks?|overlay|merged?|composite")
TIME = re.compile(
    r"(?<![a-z\d.])(\d+(?:\.\d+)? ?(?:[hd]p[if]|hrs?|days?|[hd])|day ?\d+)(?![a-z\d])", re.I
)
WELL = re.compile(r"(?<![a-z\d])\d+[abcefg](?![a-z\d])", re.I)
"""Where names have 1a and 1b, 1d and 1h are wells and no times."""
EXPERIMENT = re.compile(r"(exp(eriment)?|rep(licate)?|batch|clutch)[ _-]?\d+", re.I)
SEPARATORS = " _.-"


def refresh(study: Study, source: str | Path, progress: Progress = no_progress) -> Findings:
    """Take in a folder's larvae. A pairing that the study already has is left as it is."""
    source, settings = Path(source).resolve(), FishSettings.from_dict(study.settings)
    own = {absolute(name) for name in (settings.template, settings.regions) if name}
    files = {
        name_and_group(path, source)[0]: path
        for path in list_files(source, IMAGE_SUFFIXES)
        if absolute(path) not in own
    }
    passed = [name for name, path in files.items() if NOT_A_LARVA.search(path.stem)]
    passed = passed if len(passed) < len(files) else []
    _drop_adopted(study)
    linked = {path: entry for entry in study.entries for path in entry.images.values()}
    whole = {name for name, path in files.items() if _has_channels(path, linked)}
    sets = pair_names(list(filterfalse(set(passed).__contains__, files)), settings, whole)
    found, problems = [], []
    has_wells = any(WELL.search(name) for name in sets)
    for done, (name, members) in enumerate(sets.items()):
        progress(0.5 * done / len(sets), f"Pairing {name}")
        paths = {absolute(files[member]): mark for member, mark in members.items()}
        try:
            roles = _roles(study, paths, linked, settings)
        except (ValueError, OSError) as error:
            problems.append(problem_of(name, error))
        else:
            found += [Found(name, each, *_group_and_labels(name, has_wells)) for each in roles]
    findings = add_images(study, found, part_of(progress, 0.5, 1))
    findings.problems.extend(problems)
    if passed:
        findings.notes.append(f"Passed over, as masks or overlays: {listed(passed)}.")
    return findings


def pair_names(
    names: list[str], settings: FishSettings, whole: Container[str] = ()
) -> dict[str, dict[str, str]]:
    """Gather the files whose names differ only in a channel's word, such as ``bf`` or ``ch01``.

    Each larva's name maps to its files' names, and those to that word. The files in ``whole``
    have all their channels already.
    """
    given = (settings.brightfield, settings.fluorescence)
    words = [re.escape(word) for word in given if word and not word.isdigit()]
    parts = [name for name in names if name not in whole]
    paired = _paired(parts, word_pattern("|".join([*words, *ROLE_WORDS.values()])))
    # Numbered words may be wells (C1, C2), so they are tried last, on files that are still single.
    single = [name for name in parts if name not in paired and role_named(name) != BRIGHTFIELD]
    paired |= _paired(single, word_pattern(NUMBERED_CHANNEL))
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


def _has_channels(path: Path, linked: dict[Path, Entry]) -> bool:
    if (entry := linked.get(absolute(path))) is not None:
        return len(entry.images) > len(set(entry.images.values()))
    try:
        return bool(read_image_info(path).channel_names)
    except InputError:
        return False  # It is named as a problem when it is added.


def _without_ending(name: str) -> str:
    return re.sub(r"(?i)\.ome$", "", str(PurePosixPath(name).with_suffix("")))


def _key(larva: str) -> str:
    return re.sub(r"[ _-]+", "_", larva.casefold())


def _roles(
    study: Study, marks: dict[Path, str], linked: dict[Path, Entry], settings: FishSettings
) -> list[dict[str, Path]]:
    """Return the files, by role, of the larva that these belong to, or of each if several."""
    known = {linked[path].name: linked[path] for path in marks if path in linked}
    entries = list(known.values())
    free = [path for path in marks if path not in linked]
    names = [mark or "the file with no channel in its name" for mark in marks.values()]
    if not entries:
        return [roles_of_files(list(marks), settings, names)]
    lacking = len(entries[0].images) < len(ROLES)
    if free and len(entries) == 1 and (lacking or settings.fluorescence or settings.brightfield):
        # The other channel has arrived since, or the settings now name another.
        for role, path in roles_of_files(list(marks), settings, names).items():
            present = entries[0].images.get(role)
            if path in free and (present is None or (present in marks and getattr(settings, role))):
                entries = [study.relink(entries[0].name, path, role)]
    return [
        {role: path for role, path in entry.images.items() if path in marks} for entry in entries
    ]


def _drop_adopted(study: Study) -> None:
    """Forget a lone file's entry once the user has paired that file with another larva."""
    paired = {p for entry in study.entries if len(entry.images) > 1 for p in entry.images.values()}
    for entry in study.entries:
        lone = len(entry.images) == 1 and paired.issuperset(entry.images.values())
        if lone and not (
            entry.details.get(BY_HAND) or is_corrected(study.specimen(entry.name).points)
        ):
            study.remove(entry.name)


def _group_and_labels(name: str, has_wells: bool) -> tuple[str, dict[str, str]]:
    """Read the group from the subfolders, and any time point and experiment from the whole name."""
    *folders, larva = name.split("/")
    labels = {}
    for label, pattern in (("time_point", TIME), ("experiment", EXPERIMENT)):
        folder = next(filter(pattern.fullmatch, folders), None)
        if folder and len(folders) > 1:
            labels[label] = folder
            folders.remove(folder)
    time = TIME.search(larva)
    if time and "time_point" not in labels and not (has_wells and time[0][-2:-1].isdigit()):
        labels["time_point"], larva = time[0].casefold(), _cut(larva, time) or larva
    return "/".join(folders), labels | {"larva": larva}
