"""What the columns of a flow experiment's main tables mean."""

from punctum.study.glossary import Glossary

_POPULATION = {
    "sample": "The tube, or the pool of tubes",
    "population": "The gate, or `all cells`",
}

SUMMARY = Glossary(
    "population. Values are those of its kept cells, less any background",
    _POPULATION
    | {
        "condition": "From the sheet, as are the next two and the table's last columns",
        "replicate": "The animal or culture",
        "receptor": "What was stained",
        "geometric_mean": "Of the cells above zero. Empty if over 5% are not, as is the mode",
        "arithmetic_mean": "The mean, on which conditions are compared",
        "median": "The middle cell's value",
        "mode": "The most common value",
        "unit": "`receptors per cell` or `fluorescence units`, or empty for a table's own unit",
        "above_background": "Whether the mean exceeds the detection limit and its own error",
        "positive_percent": "The kept cells above the control's 99th percentile, less chance, in %",
        "detection_limit": "The least mean that can be told from the control",
        "extrapolated_percent": "The kept cells outside the beads' range, in %",
        "channel": "The detector or column that was counted",
        "compensated": "Whether a spillover matrix was applied",
        "cells": "Cells in the gate that have a value",
        "kept": "Those under the cutoff",
        "removed": "Those at or above it",
        "fenced": "Removed cells that lie far beyond all others",
        "at_or_below_zero": "Cells with no signal above the background",
        "saturated": "Cells at the top of the detector's range",
        "blank_or_text": "Values that are not numbers, and were set aside",
        "cutoff": "The value from which cells are removed. Empty if there is none",
        "cutoff_set_by": "`search` or `hand`",
        "family": "The distribution that fits best in the low bin search",
        "bins": "The search's number of bins",
        "peaks": "The distinct peaks that the cells form, before any background is subtracted",
        "guards": "The guards of the search that acted",
        "*_low": "The lower end of that value's 95% interval",
        "*_high": "The upper end of that value's 95% interval",
        "files": "The tubes that were pooled, or 1",
        "intervals_across": "`cells` of a tube or `files` of a pool. Control and beads add error",
        "untrimmed_*": "That value with no cell removed",
        "background": "What was subtracted from each cell, in fluorescence",
        "control_strays": "Outliers removed from the control",
        "mixture": "The weighted mean of the components' geometric means",
        "supported_components": "The number of components that the cells support",
        "density_*_weight": "A component's share of the cells, the heaviest first",
        "density_*": "That component's geometric mean",
        "problem": "Why there is no result",
        "file": "The file of cells",
        "control": "The file of unstained cells",
        "beads": "The file of beads",
        "*_levels": "The lot's bead values, and those left out",
        "pool": "The pool that the tube is also counted in",
        "experiment": "The experiment, which is a block in the comparison",
        "time_point": "The time point, within which conditions are compared",
    },
    {"*_percent": "%", "background": "fluorescence units"},
)
DOSE_CURVE = Glossary(
    "dose of each receptor, gate and time point",
    {
        "series": "The receptor and the gate",
        "time_point": "From the sheet",
        "condition": "The dose, as the sheet has it",
        "dose": "The dose as a number",
        "dose_unit": "Its unit",
        "replicates": "The replicates at this dose",
        "mean": "The mean of the replicates' arithmetic means",
        "low": "The lower end of its 95% interval",
        "high": "The upper end of its 95% interval",
        "unit": "The unit of the mean",
        "intervals_across": "`replicates`, or `cells`: one tube's, plus error of control and beads",
    },
)
LEFT_OUT = Glossary(
    "tube or population that has no result, or is not compared",
    {"sample": "Its name", "condition": "From the sheet", "reason": "Why it was left out"},
)
REPRESENTATIVE_VALUES = Glossary(
    "population and statistic",
    _POPULATION
    | {
        "statistic": "Geometric mean, arithmetic mean, median or mode",
        "value": "That of the kept cells",
        "low": "The lower end of its 95% interval",
        "high": "The upper end of its 95% interval",
        "untrimmed_*": "The same with no cell removed",
    },
)
TRIMMING_RULES = Glossary(
    "population, rule for outliers, and distribution",
    _POPULATION
    | {
        "rule": "The low bin search, the mean + 3 SD, or all cells",
        "cutoff": "The value from which it removes cells",
        "removed": "The cells that it removes",
        "family": "The distribution fitted to the others",
        "shape": "As in `scipy.stats`, or the SD of a Gaussian",
        "scale": "As in `scipy.stats`, or the mean of a Gaussian",
        "sse": "The misfit: the sum of squared errors in the bins' shares of cells",
        "sse_ratio": "The misfit over that of the search's own fit",
    },
)
MIXTURES = Glossary(
    "component of a population's mixture, and for the whole mixture",
    _POPULATION
    | {
        "component": "`Density 1` is the heaviest",
        "weight": "Its share of the cells",
        "geometric_mean": "Its level. The mixture's is the weighted mean of these",
        "mu": "Its mean, of the natural logarithm if it is lognormal",
        "sigma": "Its SD, likewise",
    },
)
_BOOTSTRAP = _POPULATION | {
    "method": "`subsample` draws cells, and `perturb` raises them by 20%",
    "sample_size": "The cells drawn or raised",
}
BOOTSTRAPS = Glossary(
    "population, kind of bootstrap and sample size",
    _BOOTSTRAP
    | {
        "trials": "The trials that had a result",
        "trials_with_no_cutoff": "Those in which the search found no cutoff",
        "smallest_*": "The least cutoff or geometric mean of any trial",
        "largest_*": "The greatest",
    },
)
BOOTSTRAP_TRIALS = Glossary(
    "trial of a bootstrap",
    _BOOTSTRAP
    | {
        "trial": "Its number",
        "cutoff": "The search's cutoff, or `inf` if there is none",
        "geometric_mean": "That of the cells that it keeps",
    },
)
BEAD_LEVELS = Glossary(
    "level of each file of beads",
    {
        "molecules": "Dye molecules per bead, from the lot's data sheet",
        "beads": "The single beads in its peak",
        "median": "Their median fluorescence",
        "signal": "The median, less that of any blank level",
        "signal_error": "Its standard error",
        "residual_percent": "How far the line puts it from its stated molecules, in %",
        "used": "Whether the line was fitted to it",
        "file": "The file of beads",
        "channel": "The detector",
    },
    {"*_percent": "%", "median": "fluorescence units", "signal*": "fluorescence units"},
)
CELLS = Glossary(
    "cell in a population. A pooled cell is also under its own tube, since the cutoffs differ",
    _POPULATION
    | {
        "file": "Its tube, if any tubes are pooled",
        "event": "Its place in the file, from 1",
        "value": "Its level, less any background, in the population's unit",
        "kept": "Whether it counts in the results",
        "status": "Why it does or does not",
        "saturated": "Whether it is at the top of the detector's range",
        "extrapolated": "With beads: whether it lies outside their range",
    },
)
