"""The threshold of each colour, for each set of a study's larvae that were imaged alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from punctum.base.errors import InputError
from punctum.fish.foci.threshold import Survey, Threshold, choose_threshold, imaging_sets
from punctum.fish.settings import FishSettings
from punctum.store.sheet import folded
from punctum.study.fish.channels import FLUORESCENCE, role_named
from punctum.study.fish.larva import Larva

AUTOMATIC = "auto"
_TYPED = re.compile(r"(?:(.*\S)\s*=\s*)?(\d+(?:\.\d*)?|\.\d+)")

Member = tuple[Larva, str, Survey]
"""A larva, the role of one of its colours, and that colour's survey."""


@dataclass(frozen=True)
class Imaging:
    """One way of imaging. Its ``label`` is empty if the study has no other."""

    label: str
    threshold: Threshold


Imagings = dict[str, dict[str, Imaging]]
"""By a larva's id, and then by the role of a colour."""


def imagings_of(larvae: Sequence[Larva], settings: FishSettings) -> Imagings:
    """Choose the thresholds of a study from all the larvae that count in it."""
    sets, typed = _sets(larvae), typed_levels(settings.threshold)
    if sets and (unknown := typed.keys() - sets.keys()):
        _refuse(unknown, list(sets))
    controls = _controls(larvae, settings) if sets else set()
    imagings: Imagings = {larva.id: {} for larva in larvae}
    for label, members in sets.items():
        threshold = choose_threshold(
            [survey for larva, _, survey in members if larva.id not in controls],
            [survey for larva, _, survey in members if larva.id in controls],
            typed.get(label),
        )
        for larva, role, _ in members:
            imagings[larva.id][role] = Imaging(label, threshold)
    return imagings


def imagings_with(
    larva: Larva, counting: Sequence[Larva], settings: FishSettings
) -> dict[str, Imaging]:
    """Return one larva's thresholds. One that does not count adds its own say to the others'."""
    others = [other for other in counting if other.id != larva.id]
    return imagings_of([*others, larva], settings)[larva.id]


def typed_levels(text: str | None) -> dict[str, float]:
    """Read ``8500`` or ``gfp=8500, mcherry=300``. A lone number has the empty label."""
    if not text or folded(text) in ("", AUTOMATIC):
        return {}
    parts = [_TYPED.fullmatch(part.strip()) for part in text.split(",")]
    levels = {folded(part[1] or ""): float(part[2]) for part in parts if part}
    if len(levels) < len(parts) or ("" in levels and len(levels) > 1):
        raise InputError(
            f"'{text}' is not a threshold. Write it like 8500, like gfp=8500, mcherry=300, or as "
            f"{AUTOMATIC}."
        )
    return levels


def with_level(text: str | None, label: str, level: float | None) -> str | None:
    """Return the setting with one more threshold typed or, with None, that one automatic."""
    levels = typed_levels(text) | {label: level}
    kept = {
        name: value for name, value in levels.items() if value is not None and (name or not label)
    }
    return ", ".join(f"{name}={v:.7g}" if name else f"{v:.7g}" for name, v in kept.items()) or None


def control_names(settings: FishSettings) -> list[str]:
    """List the groups and images that the settings call uninjected."""
    return [name.strip() for name in (settings.controls or "").split(",") if name.strip()]


def is_control(larva: Larva, settings: FishSettings) -> bool:
    """Say whether a larva is an uninjected control."""
    return bool(_names_of(larva) & set(map(folded, control_names(settings))))


def has_several_colours(larvae: Sequence[Larva]) -> bool:
    """Say whether any larva is measured in more than one colour."""
    return any(len(larva.colours or {}) > 1 for larva in larvae)


def _names_of(larva: Larva) -> set[str]:
    return {folded(larva.name), folded(larva.group)}


def _controls(larvae: Sequence[Larva], settings: FishSettings) -> set[str]:
    controls = {larva.id for larva in larvae if is_control(larva, settings)}
    if control_names(settings) and not controls:
        raise InputError(
            f"No group or image that counts is named '{settings.controls}', to be the uninjected "
            "controls. Correct that setting (--controls), or clear it."
        )
    return controls


def _sets(larvae: Sequence[Larva]) -> dict[str, list[Member]]:
    """Gather what was imaged alike, under the words that tell the sets apart."""
    several, by_colour = has_several_colours(larvae), defaultdict(list)
    for larva in larvae:
        for role, colour in (larva.colours or {}).items():
            is_dye = role_named(colour.name) == FLUORESCENCE and not colour.name.startswith("fl")
            if colour.survey is not None:
                by_colour[colour.name if several or is_dye else ""].append(
                    (larva, role, colour.survey)
                )
    sets: dict[str, list[Member]] = defaultdict(list)
    for name, members in by_colour.items():
        sizes = [larva.pixel_size_nm for larva, *_ in members]
        numbers = imaging_sets([survey for *_, survey in members], sizes)
        depths = {
            number: survey.depth for number, (*_, survey) in zip(numbers, members, strict=True)
        }
        uses = Counter(depths.values())
        for number, member in zip(numbers, members, strict=True):
            words = [
                (name or FLUORESCENCE) if len(by_colour) > 1 else "",
                depths[number] if len(uses) > 1 else "",
                f"set {number + 1}" if uses[depths[number]] > 1 else "",
            ]
            sets[" ".join(filter(None, words))].append(member)
    return sets


def _refuse(unknown: set[str], labels: list[str]) -> None:
    example = ", ".join(f"{label}=500" if label else "500" for label in labels)
    cause = (
        "These larvae have several colours, or were imaged in several ways, so one threshold "
        "cannot serve them all."
        if "" in unknown
        else f"No larva was imaged as '{min(unknown)}'."
    )
    raise InputError(f"{cause} Give the threshold (--threshold) like {example}, or as {AUTOMATIC}.")
