"""Settings for finding and clustering gold particles."""

from dataclasses import dataclass
from typing import Literal

from punctum.base.errors import InputError
from punctum.base.settings import Settings, setting
from punctum.base.units import parse_lengths
from punctum.gold.labels import parse_names, parse_rims
from punctum.gold.sizes import Size, parse_sizes

DETECTOR_VERSION = 3


@dataclass(frozen=True)
class GoldSettings(Settings):
    """Lengths are text with a unit, such as ``10 nm``, so that they suit any magnification."""

    diameter: str = setting(
        "",
        "Diameter",
        "The size of the gold, such as 10nm or 12px. For double labelling give every size that "
        "is present: '6nm, 12nm'. For silver-enhanced gold give a range: 10-40nm.",
    )
    sensitivity: float = setting(
        0.0,
        "Sensitivity",
        "Above 0 accepts fainter particles, below 0 only the surest (-1 to 1). "
        "Your corrections are not affected.",
        minimum=-1,
        maximum=1,
    )
    labels: str = setting(
        "",
        "Label names",
        "A name for each size, such as 'AMPAR 6 nm, NMDAR 12 nm'. For a class from ImageJ, write "
        "'counter 0 = AMPAR'.",
    )
    markers: str = setting(
        "",
        "Markers",
        "Labels that only identify a structure, by size or name, such as 18nm. They are shown, "
        "and not analysed.",
    )
    rim: str = setting(
        "",
        "Rim",
        "Also count this far outside each outline but the background's, such as 30nm, since an "
        "antibody stands off from its target. For one compartment, write 'synapse = 30nm'.",
    )
    rule: Literal["two-scale", "inflection", "curvature", "neighbours"] = setting(
        "two-scale",
        "Length rule",
        "How the cluster length L is chosen. Two-scale separates the short gaps inside clusters "
        "from the long ones between them; inflection and curvature are the rules of Güven et al. "
        "Neighbours is the mean distance to the nearest neighbour plus 2 SD.",
    )
    length: str | None = setting(
        None,
        "Cluster length L",
        "Particles no further apart than this share a cluster, such as 30nm. "
        "Leave it empty to let the rule choose.",
    )
    least_cluster: int = setting(
        2,
        "Least cluster size",
        "The particles of a smaller cluster count as singletons.",
        minimum=2,
        advanced=True,
    )
    pool_labels: bool = setting(
        False,
        "Pool the labels",
        "Count and cluster all labels as one, rather than each by itself.",
        advanced=True,
    )
    bandwidth: str | None = setting(
        None,
        "Heatmap smoothing",
        "How far each particle is spread in the heatmap (the Gaussian's standard deviation), "
        "such as 25nm. Leave it empty for 2% of the region's width.",
    )
    only: str | None = setting(
        None,
        "Analyse one size",
        "With double labelling, analyse only the gold of this diameter, such as 6nm, in the whole "
        "region. Leave it empty for every size.",
        advanced=True,
    )
    polarity: Literal["auto", "dark", "bright"] = setting(
        "auto",
        "Gold looks",
        "Dark in transmission images, bright in backscatter and dark-field ones. "
        "Auto decides from the image.",
        advanced=True,
    )
    simulations: int = setting(
        199,
        "Random patterns",
        "How many random placements the clustering tests compare with. "
        "199 allows p-values down to 0.005.",
        minimum=19,
        maximum=9999,
        advanced=True,
    )
    seed: int = setting(
        0, "Seed", "The same seed repeats random results exactly.", minimum=0, advanced=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.diameter:
            parse_sizes(self.diameter)
        parse_names(self.labels)
        parse_rims(self.rim)
        readers = (
            (self.length, parse_lengths),
            (self.bandwidth, parse_lengths),
            (self.only, parse_sizes),
        )
        for text, read in readers:
            if text and len(read(text)) > 1:
                raise InputError(f"'{text}' has several lengths, where one is needed.")

    def diameters_px(self, pixel_size_nm: float | None) -> list[float]:
        """Return the diameter in pixels that stands for each given size, smallest first."""
        return [size.nominal for size in self.sizes_px(pixel_size_nm)]

    def sizes_px(self, pixel_size_nm: float | None) -> list[Size]:
        """Return the given sizes in pixels, smallest first."""
        if not self.diameter:
            raise InputError("Give the particles' diameter, such as 10nm or 12px.")
        sizes = {
            Size(low.in_pixels(pixel_size_nm), high.in_pixels(pixel_size_nm))
            for low, high in parse_sizes(self.diameter)
        }
        return sorted(sizes)


def in_pixels(text: str | None, pixel_size_nm: float | None) -> float | None:
    """Convert one of the optional lengths. A range gives the diameter that stands for it."""
    return GoldSettings(text).diameters_px(pixel_size_nm)[0] if text else None
