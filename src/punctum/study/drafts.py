"""Work on single images. Each is a study of one in the user's data folder, until it is saved."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from punctum.base.errors import InputError
from punctum.io.export import replacing
from punctum.store.batch import Images
from punctum.store.links import Link
from punctum.store.listing import unused_name
from punctum.store.places import Draft, remember
from punctum.store.points import file_stem
from punctum.store.sharing import named_after
from punctum.store.specimen import S, StudySettings
from punctum.store.study import Study
from punctum.study.opening import new_study, open_study

IMAGE_FOLDER = "images"


def start_draft(
    kind: str, settings: StudySettings, specimen: S, paths: Mapping[str, Path]
) -> tuple[Draft, Study[S]]:
    """Make a study of one specimen. ``paths`` are the files that hold its images, if any do."""
    draft = Draft()
    study = new_study(draft.folder, kind, settings)
    files = {role: Link.to(path, chosen=True) for role, path in paths.items()}
    study.add(
        replace(
            specimen,
            id=draft.folder.name,
            files=files,
            recorded_pixel_size_nm=specimen.pixel_size_nm,
        )
    )
    return draft, study


def keep_pixels(study: Study[S], specimen: S, images: Images) -> None:
    """Save in the study those of a specimen's images that no file holds."""
    links = {}
    for role in specimen.without_file(images):
        path = (
            study.folder / IMAGE_FOLDER / f"{file_stem(specimen.id, specimen.name, '')}_{role}.tif"
        )
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as scratch:
            tifffile.imwrite(scratch, np.asarray(images[role]))
        links[role] = Link.to(path, chosen=True)
    if links:
        study.edit_all({specimen.id: lambda now: replace(now, files=now.files | links)})


def save_drafts(drafts: Sequence[Study[S]], folder: Path) -> Study[S]:
    """Gather drafts into a new study, which has the settings of the first. Their ids stay."""
    settings, specimens = drafts[0].settings, list[S]()
    study = new_study(folder, drafts[0].kind, settings)

    def moved(link: Link, draft: Study[S]) -> Link:
        if link.path.parent != draft.folder / IMAGE_FOLDER:
            return link
        (study.folder / IMAGE_FOLDER).mkdir(exist_ok=True)
        return Link.to(shutil.copy2(link.path, study.folder / IMAGE_FOLDER), chosen=True)

    for draft in drafts:
        first, own = draft.specimens[0], draft.settings.get("sensitivity")
        name = unused_name(first.image_name, {specimen.image_name for specimen in specimens})
        files = {role: moved(link, draft) for role, link in first.files.items()}
        sensitivity = None if own == settings.get("sensitivity") else own
        for specimen in draft.specimens:
            named = named_after(specimen.in_memory(), name, specimen.from_names)
            specimens.append(replace(named, files=files, sensitivity=sensitivity))
    study.add(*specimens)
    links = (link for specimen in study.specimens for link in specimen.files.values())
    remember(study.folder, (link.path.parent for link in links), follows=False)
    return study


def work_left_behind() -> list[tuple[Draft, Study[Any]]]:
    """Take over the drafts of windows that crashed. Those without hand work are cleared away."""
    found = []
    for draft in Draft.left_behind():
        try:
            study = open_study(draft.folder) if any(draft.folder.glob("*.json")) else None
            if study is not None and any(specimen.has_hand_work for specimen in study.specimens):
                found.append((draft, study))
            else:
                draft.discard()
        except InputError:
            draft.put_aside()  # It may be a newer Punctum's.
    return found
