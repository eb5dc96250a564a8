"""Several specimens in one image, such as the larvae of a dish. Each has a number, from 1."""

from collections.abc import Iterable
from dataclasses import replace

from punctum.store.sheet import with_names
from punctum.store.specimen import S

_OF_THE_IMAGE = (
    "files", "pixel_size_nm", "recorded_pixel_size_nm", "pixel_size_typed",
    "group", "experiment", "time_point", "labels", "from_names",
)  # fmt: skip


def sharing_image(specimen: S, specimens: Iterable[S]) -> list[S]:
    """Return those of some specimens that lie in a specimen's image, itself among them."""
    return [other for other in specimens if other.image_name == specimen.image_name]


def named_after(specimen: S, image_name: str, sheet: dict[str, str]) -> S:
    """Give a specimen its image's name, and what that says of the sheet.

    One of several is a replicate of its own. The same number in another image is another animal.
    """
    if not specimen.number:
        return with_names(replace(specimen, name=image_name), sheet)
    name = f"{image_name} #{specimen.number}"
    return with_names(replace(specimen, name=name), sheet | {"replicate": name})


def numbered(specimen: S, number: int) -> S:
    """Make a specimen one of several in its image or, with 0, the only one."""
    # A replicate that was typed for the whole image cannot be each animal's.
    untyped = specimen.from_names.get("replicate", "")
    renumbered = replace(specimen, number=number, replicate=untyped)
    return named_after(renumbered, specimen.image_name, specimen.from_names)


def another_in(specimen: S, number: int) -> S:
    """Return a new specimen in the same image, on which nothing has been done."""
    shared = {name: getattr(specimen, name) for name in _OF_THE_IMAGE}
    return numbered(type(specimen)(specimen.image_name, specimen.shape, **shared), number)
