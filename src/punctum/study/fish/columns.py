"""What the columns of a study's main tables mean."""

from punctum.study.fish.measures import BETWEEN_ROWS, COUNT_PREFIX, MEASURES
from punctum.study.glossary import Glossary, meanings_of
from punctum.study.group_text import GROUP_COMPARISON

WHOSE = {
    "group": "The experimental group",
    "larva": "The larva's name, which is the same at all its time points",
    "experiment": "The experiment, within which groups are compared",
    "time_point": "When the image was taken",
    "colour": "The fluorescence channel",
}
IMAGE = {"image": "The image's name, with the larva's number if it holds several"}
LARVAE = Glossary(
    "larva, image and colour, including those with no foci. Where foci could not be sought, the "
    "counts are empty",
    IMAGE
    | WHOSE
    | {f"{COUNT_PREFIX}*": "The metastases in a region. It is empty if that was out of the frame"}
    | meanings_of([*MEASURES, *BETWEEN_ROWS]),
)
FOCI = Glossary(
    "focus of the larvae that count",
    IMAGE
    | WHOSE
    | {
        "id": "The focus's number in its larva",
        "y": "Its place in the image, from the top",
        "x": "Its place in the image, from the left",
        "template_y": "Its place on the template, towards the belly",
        "template_x": "Its place on the template, from the snout",
        "region": "The region of the template that it lies in",
        "metastasis": "Whether it counts as one. By default, it does not in the injection region",
        "in_injection_region": "Whether it lies where the cells were injected",
        "area": "The area of its outlined pixels",
        "intensity": "Their sum above the local background",
        "volume_um3": "Its volume, in a z-stack with known sizes",
        "saturated": "How many of its pixels are at the camera's limit",
        "injection_distance_template": "From the middle of the injection region, on the template",
        "source": "`detected`, `confirmed` (also if you reshaped it) or `added`",
        "score": "The detector's confidence",
    },
)
GROWTH = Glossary(
    "larva, colour and later time point",
    WHOSE
    | {
        "first_time_point": "When the larva was first imaged",
        "first_area": "The area of the mass and all foci at the first time point",
        "area": "That area at this time point",
        "fold_change": "`area` over `first_area`",
        "intensity_fold_change": "The same for intensity, if both images were taken alike",
        "same_imaging": "Whether they were",
        "left_out": "Why there is no fold change, if there is none",
    },
)
MAIN_TABLES = {
    "larvae": LARVAE,
    "foci": FOCI,
    "growth": GROWTH,
    "group_comparison": GROUP_COMPARISON,
    "foci_left_out": Glossary("focus of the larvae whose `included` is false", FOCI.columns),
}
