"""The main tables of gold, and what their columns mean."""

from punctum.study.glossary import Glossary, meanings_of
from punctum.study.gold.measures import MEASURES, PART_MEASURES
from punctum.study.group_text import GROUP_COMPARISON

_OWNER = {"image": "The micrograph's path in its folder", "group": "Its experimental group"}
_ANIMAL = {
    "animal": "The replicate, if the folders or the sheet name one",
    "experiment": "The experiment, within which groups are compared",
    "time_point": "The time point, at which groups are compared",
}
_SUBJECT = {
    "compartment": "The outline's name without a trailing number, or `whole image`",
    "label": "The label's name",
}
_DENSITIES = {
    "background_density": "The label's density in the outlines named `background`",
    "net_density": "The density less that of the background",
}
_POINT = {
    "id": "Stays with the particle through all edits",
    "y": "Its place, down from the centre of the top-left pixel",
    "x": "Its place, to the right of that",
    "label": "Its label's name",
    "diameter": "The given size that it belongs to",
    "measured": "Its own measured diameter",
    "score": "The detector's confidence, where 1 is the default threshold. Empty if added or moved",
    "source": "`detected`, `confirmed`, `added` (also from a point file), `moved` or `removed`",
    "detected_y": "Where it was detected, if it was",
    "detected_x": "Where it was detected, if it was",
    "note": "What you typed in napari's features table",
}

IMAGES = Glossary(
    "micrograph. With several labels or compartments it has totals, the background included, "
    "and groups are compared on each label instead. Clusters are at each image's own L here, and "
    "at one L where groups are compared: see `details/compared_images.csv`",
    _OWNER | _ANIMAL | meanings_of(MEASURES) | {"particles_*": "The count of one label"},
)
LABELS = Glossary(
    "micrograph, compartment and label, where there are several. Clusters are at each image's own "
    "L here, and at one L where groups are compared",
    _OWNER | _ANIMAL | _SUBJECT | meanings_of(PART_MEASURES),
)
PARTICLES = Glossary(
    "particle that counts",
    _OWNER
    | _POINT
    | {
        "outline": "The outline that owns it, or `whole image`",
        "compartment": "That outline's name, without a trailing number",
        "edge_distance": "To that outline's edge, and negative in its rim",
        "centre_distance": "To the centre of that outline's area",
        "cluster": "Its row in `clusters.csv`",
        "cluster_size": "The number of particles in that cluster",
        "neighbour_distance": "To the nearest particle of its label in its compartment",
    },
)
ALL_POINTS = Glossary("point of one image, with those removed or outside the region", _POINT)
CLUSTERS = Glossary(
    "cluster, singletons included",
    _OWNER
    | {
        "cluster": "Its number in the image",
        "size": "How many particles it holds",
        "y": "The mean place of its particles",
        "x": "The mean place of its particles",
        "area": "Of its footprint",
        "perimeter": "Of its footprint",
        "density": "Its particles over that area",
        "min_length": "The shortest length that holds it together",
    }
    | _SUBJECT,
)
COMPARTMENTS = Glossary(
    "micrograph, outline and label, even with no particle",
    _OWNER
    | _ANIMAL
    | {"outline": "The outline's name"}
    | _SUBJECT
    | {
        "particles": "The count in what the outline owns, with any rim",
        "area": "That area",
        "density": "The count over the area",
        "background_from": "Whether that is from the `image`, or else from its `animal`'s others",
    }
    | _DENSITIES,
)
ANIMALS = Glossary(
    "animal, compartment and label",
    {"group": "The animal's experimental group"}
    | _ANIMAL
    | _SUBJECT
    | {
        "images": "How many of its micrographs have the compartment",
        "particles": "Their sum",
        "area": "Their sum",
        "density": "The mean of their densities",
    }
    | _DENSITIES,
)
MAIN_TABLES = {
    "group_comparison": GROUP_COMPARISON,
    "animals": ANIMALS,
    "images": IMAGES,
    "labels": LABELS,
    "compartments": COMPARTMENTS,
    "clusters": CLUSTERS,
    "particles": PARTICLES,
    "all_points": ALL_POINTS,
}
