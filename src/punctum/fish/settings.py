"""Settings for mapping larvae and finding their foci."""

from dataclasses import dataclass

from punctum.base.settings import Settings, setting

HOTSPOT_BANDWIDTH = 0.045
NO_INJECTION = "none"
DETECTOR_VERSION = 1


@dataclass(frozen=True)
class FishSettings(Settings):
    """``template`` and ``regions`` are the paths of the user's own files, if any."""

    injection_region: str = setting(
        "yolk",
        "Injected into",
        "The template's region in which the cells were injected. A mass there is reported by "
        f"itself, and is no metastasis. With '{NO_INJECTION}', everything bright is a focus.",
    )
    sensitivity: float = setting(
        0.0,
        "Sensitivity",
        "Above 0 accepts fainter foci, below 0 only the surest (-1 to 1). "
        "Your corrections are not affected.",
        minimum=-1,
        maximum=1,
    )
    brightfield: str | None = setting(
        None,
        "Brightfield channel",
        "The channel's name or number (from 1), or the word that marks its files. "
        "Leave it empty to tell it by its name or its looks.",
        advanced=True,
    )
    fluorescence: str | None = setting(
        None,
        "Fluorescence channel",
        "The channel that shows the cells: its name or number (from 1), or the word that marks "
        "its files. Needed only if there are several.",
        advanced=True,
    )
    template: str | None = setting(
        None,
        "Template file",
        "Your own template: a mask of a larva with its snout on the left and its belly down. "
        "Leave it empty for the built-in one.",
        advanced=True,
    )
    regions: str | None = setting(
        None,
        "Regions file",
        "Your own regions on the template: ImageJ selections, a table of corners, or a label "
        "image. Leave it empty for the built-in ones.",
        advanced=True,
    )
