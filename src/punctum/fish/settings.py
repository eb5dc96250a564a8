"""Settings for mapping larvae and finding their foci."""

from dataclasses import dataclass

from punctum.base.settings import Settings, setting

HOTSPOT_BANDWIDTH = 0.045
NO_INJECTION = "none"
DETECTOR_VERSION = 2
"""Raise it with any change that can alter a larva's outlines."""


@dataclass(frozen=True)
class FishSettings(Settings):
    """``template`` and ``regions`` are the paths of the user's own files, if any."""

    injection_region: str = setting(
        "yolk",
        "Injected into",
        "Where the cells were injected: a region of the template, the perivitelline space or the "
        "duct of Cuvier. The mass and the foci there are no metastases. With "
        f"'{NO_INJECTION}', everything bright is one.",
    )
    threshold: str | None = setting(
        None,
        "Threshold",
        "The brightness above which all is signal, in the images' own counts. Leave it empty, or "
        "give auto, to have it chosen. With several colours, write it like gfp=8500, mcherry=300.",
    )
    controls: str | None = setting(
        None,
        "Uninjected controls",
        "The groups or images, between commas, that were not injected. The threshold is then put "
        "just above their glow.",
    )
    sensitivity: float = setting(
        0.0,
        "Sensitivity",
        "For cells under the threshold. Above 0 accepts fainter ones, below 0 only the "
        "surest (-1 to 1). Your corrections are not affected.",
        minimum=-1,
        maximum=1,
    )
    brightfield: str | None = setting(
        None,
        "Brightfield channel",
        "The channel that shows the body, which may be a vessel reporter or a stain: its name or "
        "number (from 1), or the word that marks its files. "
        "Leave it empty to tell it by its name or its looks.",
        advanced=True,
    )
    fluorescence: str | None = setting(
        None,
        "Fluorescence channel",
        "The channels that show the cells, between commas: a name or number (from 1), the word "
        "that marks its files, or red, green or blue. Leave it empty to measure every colour.",
        advanced=True,
    )
    count_injection_region: bool = setting(
        False,
        "Count foci where injected",
        "Count the foci in the injection region as metastases too.",
        advanced=True,
    )
    z_step_um: float | None = setting(
        None,
        "Z step",
        "The distance between the planes of a stack, for volumes, if the files do not say.",
        minimum=0.01,
        unit="µm",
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
