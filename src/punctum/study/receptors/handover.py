"""A population as the VEGF simulation takes it."""

import re

from punctum.base.errors import InputError
from punctum.receptors.bootstraps import Bootstraps
from punctum.study.receptors.analysis import FLUORESCENCE, PopulationAnalysis
from punctum.study.receptors.measured import (
    EVERY_CELL,
    REPRESENTATIVES,
    Component,
    ExtremeMeans,
    Measurement,
)

RECEPTOR_ALIASES = {
    "vegfr1": r"VEGF.?R.?1|Flt.?1",
    "vegfr2": r"VEGF.?R.?2|KDR|Flk.?1|CD309",
    "nrp1": r"NRP.?1|neuropilin.?1|CD304",
}


def measurement_of(
    analysis: PopulationAnalysis,
    cell_type: str,
    receptor: str,
    use: str = EVERY_CELL,
    bootstraps: Bootstraps | None = None,
) -> Measurement:
    """Return a population's levels. None is below zero, and all are 0 if not above background."""
    require_counts(analysis)
    count, label = analysis.count, analysis.population.label
    cells = count.levels_to_simulate()
    if count.above_background is False:
        zeros = dict.fromkeys(REPRESENTATIVES, 0.0)
        return Measurement(label, cell_type, receptor, cells, zeros, use=use, is_blank=True)
    components: tuple[Component, ...] = ()
    if mixture := analysis.mixture:
        components = tuple(map(Component, mixture.weights, mixture.geometric_means))
    extremes: tuple[ExtremeMeans, ...] = ()
    if bootstraps is not None and count.kept_cells.has_log_scale:
        columns = ["method", "sample_size", "smallest_geometric_mean", "largest_geometric_mean"]
        extremes = tuple(ExtremeMeans(*row) for row in bootstraps.extremes[columns].dropna().values)
    values = count.after["value"].dropna().clip(lower=0).to_dict()
    has_negatives = count.kept_cells.values[0] < 0
    return Measurement(
        label,
        cell_type,
        receptor,
        cells,
        values,
        components,
        extremes,
        use,
        hand_cutoff=analysis.population.cutoff,
        n_zeroed=int((cells == 0).sum()) if has_negatives else 0,
    )


def count_of_one_cell(analysis: PopulationAnalysis, use: str = EVERY_CELL) -> tuple[float, str]:
    """Return the level that ``use`` names, or for every cell the median, and what it is."""
    label, name = analysis.population.label, "median" if use == EVERY_CELL else use
    # The cell type and the receptor make no difference to the levels.
    count = float(measurement_of(analysis, "tumour_cells", "vegfr2", name).level)
    if count < 1:
        raise InputError(f"{label} has no receptors above background, so it cannot signal.")
    return count, f"{label} ({name})"


def receptor_named(*names: str) -> str | None:
    """Return the model's receptor that the first of these names to tell one is named after."""
    for name in names:
        found = [key for key, aliases in RECEPTOR_ALIASES.items() if re.search(aliases, name, re.I)]
        if len(found) == 1:
            return found[0]
    return None


def require_counts(analysis: PopulationAnalysis) -> None:
    """Refuse raw fluorescence where receptors per cell are needed."""
    if analysis.unit == FLUORESCENCE:
        raise InputError(
            f"{analysis.population.label} is in {FLUORESCENCE}, and the simulation needs receptors "
            "per cell. Calibrate with beads, or tick 'Already receptors per cell' under Advanced."
        )
