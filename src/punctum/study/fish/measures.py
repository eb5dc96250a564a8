"""The columns of ``larvae.csv``. A further measure of each larva is one more entry here."""

from typing import Any

import numpy as np

from punctum.study.fish.analysis import LarvaResult, region_names
from punctum.study.groups import Words, sheet_cells
from punctum.study.measures import Measure, row_of

WORDS = Words("image", "images", "larva", "larvae")
COUNT_PREFIX = "foci in "

OF_FOCI: tuple[Measure[LarvaResult], ...] = (
    Measure(
        "foci",
        "Foci",
        "The count. `foci in …` has it by region",
        lambda r: len(r.foci),
        compared="linear",
    ),
    Measure(
        "burden_area",
        "Burden",
        "The foci's summed area",
        lambda r: r.foci["area"].sum(),
        power=2,
        compared="log",
    ),
    Measure(
        "burden_intensity",
        "Burden's intensity",
        "Their summed intensity",
        lambda r: r.foci["intensity"].sum(),
    ),
    Measure(
        "mass_area",
        "Injected mass",
        "The injected mass's area, or 0 if there is none",
        lambda r: r.mass["area"].sum(),
        power=2,
    ),
    Measure(
        "mass_intensity", "Mass's intensity", "Its intensity", lambda r: r.mass["intensity"].sum()
    ),
    Measure(
        "foci_for_half_signal",
        "Foci for half the signal",
        "The fewest foci that hold half the burden",
        lambda r: r.spread.foci_for_half_signal,
    ),
    Measure(
        "hull_area",
        "Hull",
        "The convex hull of the foci's centres",
        lambda r: r.spread.hull_area,
        power=2,
    ),
    Measure(
        "widest_pair",
        "Widest pair",
        "The greatest distance between two foci",
        lambda r: r.spread.widest_pair,
        power=1,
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
"""These are empty, and not 0, where no foci were sought."""

OF_LARVA: tuple[Measure[LarvaResult], ...] = (
    Measure(
        "body_length",
        "Body length",
        "From snout to tail, along the body",
        lambda r: r.registration.length if r.registration else np.nan,
        power=1,
    ),
    Measure(
        "pixel_size_nm", "Pixel size", "Empty if it is unknown", lambda r: r.specimen.pixel_size_nm
    ),
    Measure(
        "sensitivity",
        "Sensitivity",
        "The study's, or the one set for this larva",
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
MEASURES = (*OF_FOCI, *OF_LARVA)


def larva_row(result: LarvaResult) -> dict[str, Any]:
    """Return a larva's row, with units."""
    larva, size = result.specimen, result.specimen.pixel_size_nm
    by_region = result.foci["region"].value_counts()
    counts = {COUNT_PREFIX + name: by_region.get(name, 0) for name in region_names(result.template)}
    foci = {"foci": len(result.foci)} | counts | row_of(result, OF_FOCI, size)
    row: dict[str, Any] = sheet_cells(larva, WORDS) | {"larva": larva.replicate or larva.name}
    row |= foci if result.is_counted else dict.fromkeys(foci, np.nan)
    row |= row_of(result, OF_LARVA, size)
    return row | {name: text for name, text in larva.labels.items() if name not in row}
