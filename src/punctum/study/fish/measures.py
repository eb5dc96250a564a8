"""The columns of ``larvae.csv``. A further measure of each larva is one more entry here."""

from typing import Any

import numpy as np

from punctum.study.fish.analysis import LarvaResult, region_names
from punctum.study.fish.dishes import overlap
from punctum.study.fish.thresholds import is_control
from punctum.study.groups import Words, sheet_cells
from punctum.study.measures import Measure, row_of

WORDS = Words("image", "images", "larva", "larvae")
COUNT_PREFIX = "foci in "

OF_SPREAD: tuple[Measure[LarvaResult], ...] = (
    Measure(
        "foci",
        "Metastases",
        "The number of metastases",
        lambda r: len(r.foci),
        compared="linear",
    ),
    Measure(
        "has_metastases",
        "Share with metastases",
        "1 if there are any metastases, and otherwise 0",
        lambda r: int(len(r.foci) > 0),
        compared="share",
    ),
    Measure(
        "burden_area",
        "Burden",
        "The summed area of the metastases",
        lambda r: r.foci["area"].sum(),
        power=2,
        compared="log",
        in_micrometres=True,
    ),
    Measure(
        "burden_intensity",
        "Burden's intensity",
        "The summed intensity of the metastases",
        lambda r: r.foci["intensity"].sum(),
    ),
    Measure(
        "farthest_template_px",
        "Spread (template px)",
        "From the injection site to the farthest metastasis, on the template",
        lambda r: r.foci["injection_distance"].to_numpy().max(initial=0),
        compared="linear",
    ),
    Measure(
        "foci_for_half_signal",
        "Foci for half the signal",
        "The fewest metastases that hold half the burden",
        lambda r: r.spread.foci_for_half_signal,
    ),
    Measure(
        "hull_area",
        "Hull",
        "The convex hull of the metastases' centres",
        lambda r: r.spread.hull_area,
        power=2,
        in_micrometres=True,
    ),
    Measure(
        "widest_pair",
        "Widest pair",
        "The greatest distance between two metastases",
        lambda r: r.spread.widest_pair,
        power=1,
        in_micrometres=True,
    ),
    Measure(
        "hull_area_template_px2",
        "Hull on the template",
        "The hull, on the template",
        lambda r: r.spread_on_template.hull_area,
    ),
    Measure(
        "widest_pair_template_px",
        "Widest pair on the template",
        "That distance, on the template",
        lambda r: r.spread_on_template.widest_pair,
    ),
)
OF_TUMOUR: tuple[Measure[LarvaResult], ...] = (
    Measure(
        "foci_at_injection",
        "Foci where injected",
        "The foci in the injection region",
        lambda r: r.all_foci["in_injection_region"].sum(),
    ),
    Measure(
        "specks_beside",
        "Specks beside the larva",
        "The objects that lie close to the larva, off its body and fins, and count for nothing",
        lambda r: (r.specimen.beside or {}).get(r.role, np.nan),
    ),
    Measure(
        "mass_area",
        "Injected mass",
        "The injected mass's area, or 0 if there is none",
        lambda r: r.mass["area"].sum(),
        power=2,
        in_micrometres=True,
    ),
    Measure(
        "mass_intensity",
        "Mass's intensity",
        "The mass's summed intensity",
        lambda r: r.mass["intensity"].sum(),
    ),
    Measure(
        "mass_volume_um3",
        "Mass's volume",
        "The mass's volume, in a z-stack with known sizes",
        lambda r: r.mass["voxels"].sum() * r.voxel_um3,
    ),
    Measure(
        "tumour_area",
        "Tumour area",
        "The area of the mass and all foci",
        lambda r: r.total("area"),
        power=2,
        compared="log",
        in_micrometres=True,
    ),
    Measure(
        "tumour_intensity",
        "Tumour's intensity",
        "The summed intensity of the mass and all foci",
        lambda r: r.total("intensity"),
    ),
    Measure(
        "tumour_volume_um3",
        "Tumour's volume",
        "The volume of the mass and all foci",
        lambda r: r.total("voxels") * r.voxel_um3,
    ),
    Measure(
        "saturated_percent",
        "Saturated",
        "The share of the tumour's pixels at the camera's limit",
        lambda r: 100 * r.total("saturated") / max(r.total("area"), 1),
    ),
)
"""These and the measures of spread are empty, and not 0, where no foci were sought."""

OF_LARVA: tuple[Measure[LarvaResult], ...] = (
    Measure(
        "threshold",
        "Threshold",
        "The threshold, in the image's own counts",
        lambda r: r.imaging.threshold.level if r.imaging else np.nan,
    ),
    Measure(
        "imaging",
        "Imaging",
        "If larvae were imaged in several ways, which. Intensities compare only within one",
        lambda r: r.imaging.label if r.imaging else "",
    ),
    Measure(
        "uninjected",
        "Uninjected",
        "Whether it is an uninjected control",
        lambda r: is_control(r.specimen, r.settings),
    ),
    Measure(
        "seen_percent",
        "Seen",
        "How much of the body's length is in the frame",
        lambda r: 100 * r.seen.share if r.registration else np.nan,
    ),
    Measure(
        "seen_from",
        "Seen from",
        "Where that stretch starts, from 0 at the snout to 1 at the tail",
        lambda r: r.seen.start if r.registration else np.nan,
    ),
    Measure(
        "seen_to", "Seen to", "Where it ends", lambda r: r.seen.stop if r.registration else np.nan
    ),
    Measure(
        "overlap_percent",
        "Overlap",
        "How much of its area other larvae cover. Signal there is given to neither",
        lambda r: 100 * overlap(r.specimen) if r.registration else np.nan,
    ),
    Measure(
        "body_channel",
        "Body channel",
        "The channel in which it was found",
        lambda r: r.specimen.body_channel.name if r.specimen.body_channel else "",
    ),
    Measure(
        "body_length",
        "Body length",
        "From snout to tail, along the body",
        lambda r: r.registration.length if r.registration else np.nan,
        power=1,
        in_micrometres=True,
    ),
    Measure(
        "pixel_size_nm",
        "Pixel size",
        "The side of a pixel, if it is known",
        lambda r: r.specimen.pixel_size_nm,
    ),
    Measure(
        "sensitivity",
        "Sensitivity",
        "The study's sensitivity, or the one set for this larva",
        lambda r: r.specimen.sensitivity_or(r.settings.sensitivity),
    ),
    Measure("included", "Included", "Whether it is pooled", lambda r: not r.left_out),
    Measure("left_out", "Left out", "If it is not, why", lambda r: r.left_out),
    Measure(
        "registration",
        "Registration",
        "`ok`, `doubtful`, `checked` or `no landmarks`",
        lambda r: r.verdict,
    ),
    Measure("doubts", "Doubts", "The reasons for any doubt", lambda r: r.doubts),
)
MEASURES = (*OF_SPREAD, *OF_TUMOUR, *OF_LARVA)

BETWEEN_ROWS: tuple[Measure[float], ...] = (
    Measure(
        "fold_change",
        "Tumour growth (fold)",
        "The tumour's area over that at the larva's first time point",
        float,
        compared="log",
    ),
    Measure(
        "colour_ratio",
        "Area over the first colour's",
        "With several colours, the tumour's area over that of the larva's first colour",
        float,
        compared="log",
    ),
)
"""These set one row against another, so the table works them out."""


def larva_row(result: LarvaResult) -> dict[str, Any]:
    """Return the row of a larva in one colour, with units."""
    larva, size = result.specimen, result.specimen.pixel_size_nm
    found = {"foci": len(result.foci)} | _region_counts(result)
    found |= row_of(result, (*OF_SPREAD, *OF_TUMOUR), size)
    row: dict[str, Any] = sheet_cells(larva, WORDS) | {"larva": larva.replicate or larva.name}
    row["colour"] = result.colour.name if result.colour else ""
    row |= found if result.is_counted else dict.fromkeys(found, np.nan)
    row |= row_of(result, OF_LARVA, size)
    return row | {name: text for name, text in larva.labels.items() if name not in row}


def _region_counts(result: LarvaResult) -> dict[str, float]:
    """Count the metastases of each region. One that was not seen has no count."""
    template, counts = result.template, result.foci["region"].value_counts()
    unseen = set(template.regions) - set(result.seen.regions(template))
    return {
        COUNT_PREFIX + name: np.nan if name in unseen else counts.get(name, 0)
        for name in region_names(template)
    }
