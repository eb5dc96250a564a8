"""The migration of a specimen from format 1 of ``study.json``."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from punctum.io.images import read_image_info
from punctum.store.keys import digest
from punctum.store.specimen import Copied, Detected, S, Specimen, StudySettings

FIRST_DETECTOR = 1


def upgraded(
    entry: dict[str, Any],
    settings: StudySettings,
    specimen_type: type[S],
    parse: Callable[[dict[str, Any]], S],
) -> S:
    """Return the specimen of an entry. ``parse`` reads an entry of the present format."""
    details, labels = entry.get("details", {}), dict(entry.get("labels", {}))
    sheet = {name: labels.pop(name, "") for name in ("experiment", "time_point")}
    sheet["replicate"] = labels.pop("larva", "")
    own = specimen_type.from_format_1(details, settings)
    specimen = parse(entry | sheet | {"labels": labels} | own)

    # "Save as study" gave every image a sensitivity, and called it reviewed.
    saved_by_hand = "sensitivity" in details
    if details.get("sensitivity") != settings.get("sensitivity", 0.0):
        specimen = replace(specimen, sensitivity=details.get("sensitivity"))
    if details.get("loose") and specimen.state == "reviewed":
        specimen = replace(specimen, state="detected")
    inputs, _, result = entry.get("imported", "").partition(":")
    specimen = replace(
        specimen,
        files={r: replace(link, chosen=saved_by_hand) for r, link in specimen.files.items()},
        imported_points=Copied(inputs, result) if inputs else None,
        from_names=_group_from_folders(specimen),
    )
    if entry.get("stamp"):
        specimen = replace(specimen, detected=_detected(specimen, entry, settings))
    recorded = _recorded_pixel_size(specimen)
    typed = specimen.pixel_size_nm not in (None, recorded or settings.get("pixel_size"))
    return replace(specimen, recorded_pixel_size_nm=recorded, pixel_size_typed=typed)


def _detected(specimen: Specimen, entry: dict[str, Any], settings: StudySettings) -> Detected:
    """A stamp was one digest of all inputs, so it only tells whether they are the present ones."""
    version = 0 if specimen.imported_points else FIRST_DETECTOR
    with suppress(ValueError, OSError):
        for inputs in specimen.format_1_inputs(entry.get("details", {}), settings):
            if digest(json.dumps([specimen.image_contents, inputs])) == entry["stamp"]:
                return Detected(version, specimen.input_keys(settings))
    return Detected(version, {"image": ""})


def _group_from_folders(specimen: Specimen) -> dict[str, str]:
    """Tell a group that its folder gave from one that was typed."""
    folders = (link.path.parent.as_posix() for link in specimen.files.values())
    is_folder = any(folder.endswith(f"/{specimen.group}") for folder in folders)
    return {"group": specimen.group} if is_folder else {}


def _recorded_pixel_size(specimen: Specimen) -> float | None:
    for link in specimen.images.values():
        with suppress(ValueError):
            return None if link.fault() else read_image_info(link.path).pixel_size_nm
    return None
