"""What the columns of the VEGF simulation's main tables mean."""

from punctum.study.glossary import Glossary
from punctum.vegf.quantities import quantity

_SCENARIO = {"scenario": "The scenario's name"}
_ENDPOINTS = {
    "*_before_pM": "Free VEGF before treatment, in pM: in `normal` tissue, `blood` or `tumour`",
    "*_after_pM": "Free VEGF there on the last day, in pM",
    "*_fold": "Free VEGF on the last day over that before treatment",
}
_SCHEDULE = {"last_day": "The last day simulated", "doses_given": "The infusions up to that day"}
_UNITS = {
    "*_pM": "pM",
    "*_percent": "%",
    "*_fold*": "ratio",
    "*_over_control": "ratio",
    "*day": "days",
    "geometric_mean": "per cell",
    "insertion_per_cell_per_s": "per cell per second",
}

BEFORE_AND_AFTER = Glossary("scenario", _SCENARIO | _ENDPOINTS | _SCHEDULE, _UNITS)
TIME_COURSES = Glossary(
    "scenario and time",
    _SCENARIO
    | {
        "day": "Days since the first infusion began. Day 0 is the steady state",
        "*_pM": "Free VEGF, in pM: in `normal` tissue, `blood` or `tumour`",
        "*_fold": "Free VEGF there over that on day 0",
    },
    _UNITS,
)
PARAMETERS = Glossary(
    "scenario and parameter",
    _SCENARIO
    | {
        "parameter": "What it is",
        "value": "The value that was used",
        "unit": "Its unit",
        "default": "The value unless it is changed",
        "source": "Where the value comes from",
        "name": "Its name in `--set`, `--vary` and scenario files",
    },
)
COMPARISON = Glossary(
    "scenario of a comparison, starting with the one that the others are set against",
    _SCENARIO
    | {
        "updated": "The receptors and cell type that take a mixture's levels",
        "sample": "The tube that was bootstrapped",
        "level": "The receptor and cell type that it stands for",
        "bootstrap": "`subsample`, `perturb`, or the whole sample",
        "cells": "The cells drawn in each trial",
        "extreme": "Whether this is the smallest or the largest of the trials' geometric means",
        "geometric_mean": "That mean, in receptors per cell",
        "largest_change_percent": "The greatest of this row's changes, with its sign",
        "*_before_change_percent": "How far free VEGF before treatment is from the first's, in %",
        "*_after_change_percent": "The same on the last day",
        "*_fold_over_control": "The fold change, over the first scenario's",
        "*_before_over_control": "Free VEGF before treatment, over the first scenario's",
    }
    | _ENDPOINTS
    | _SCHEDULE,
    _UNITS,
)
SENSITIVITY = Glossary(
    "level or parameter, the strongest first",
    {
        "quantity": "What was raised",
        "name": "Its name in `--set` and `--vary`",
        "*_before": "The change in free VEGF before treatment, in % for a 1% rise",
        "*_after": "The same on the last day",
        "*_fold": "The same for the fold change",
    },
    dict.fromkeys(["*_before", "*_after", "*_fold"], "%"),
)


def swept(name: str) -> Glossary:
    """Return the glossary of a table in which one quantity is varied."""
    rate = {"insertion_per_cell_per_s": "Receptors put into each cell's membrane in a second"}
    label, unit, *_ = quantity(name)
    columns = {name: label} | rate | _ENDPOINTS
    return Glossary("value that was tried", columns, {name: unit} | _UNITS)
