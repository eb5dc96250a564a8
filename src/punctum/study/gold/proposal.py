"""The sizes to search a study for, as its own images show them."""

from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.gold import detection
from punctum.gold.settings import GoldSettings
from punctum.gold.sizes import as_typed
from punctum.store.links import IMAGE
from punctum.store.selection import file_problem
from punctum.store.study import Study
from punctum.study.gold.micrograph import Micrograph, read_pixels

IMAGES_TRIED = 6
NO_SIZES = "No size of gold stands out. Give the diameter, such as 10nm or 12px."


def sizes_in_image(
    pixels: NDArray, specimen: Micrograph, settings: GoldSettings, progress: Progress = no_progress
) -> str:
    """Return the sizes that an image shows, as a user would type them, or no text."""
    sizes = detection.propose_sizes(pixels, polarity=settings.polarity, progress=progress)
    return as_typed(sizes, specimen.pixel_size_nm)


def sizes_in_study(study: Study[Micrograph], progress: Progress = no_progress) -> str:
    """Return the fullest list of sizes that any of a few images, spread over a study, shows."""
    usable = [
        s for s in study.specimens if s.images and s.state != "excluded" and not file_problem(s)
    ]
    tried = usable[:: -(-len(usable) // IMAGES_TRIED) or 1]
    settings, proposals = GoldSettings.from_dict(study.settings), [""]
    for done, specimen in enumerate(tried):
        pixels = read_pixels(specimen, study.settings)[IMAGE]
        stage = part_of(progress, done / len(tried), (done + 1) / len(tried))
        proposals.append(sizes_in_image(pixels, specimen, settings, stage))
    if not any(proposals):
        raise InputError(NO_SIZES)
    return max(proposals, key=lambda text: len(text.split()))
