"""Write docs/vegf-paper.md: each number of the paper, beside the one that Punctum computes."""

import functools
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from punctum import vegf
from punctum.vegf.presets import TUMOUR_ENDOTHELIUM
from punctum.vegf.settings import CALIBRATED, COMPARTMENTS, DISCLAIMER, UNCHECKED

PAGE = Path(__file__).parents[1] / "vegf-paper.md"
LARGEST_GAP = 0.04
GUIDED, SEEN, PREDICTED = "guided", "seen", "prediction"
CONTROL, HEALTHY = vegf.preset("Control"), vegf.preset("Healthy")
simulate = functools.cache(vegf.simulate)

# The paper's numbers are kept as printed, since the last digit says how exact each is.
FIGURE_5 = {  # Levels, then the percentage changes before and on day 21: normal, blood, tumour.
    "VEGFR1 updated": ((2110, 700), "-40 -64 0", "-22 -28 -24.6"),
    "VEGFR2 updated": ((1100, 1540), "-5 -17 0", "-4 -9 -4.8"),
    "Both updated": ((2110, 1540), "-42 -68 0", "-25 -35 -28"),
}
FIGURE_6 = {
    "C57BL/6 arithmetic mean": "3.1",
    "C57BL/6 mode": "1.8",
    "C57BL/6 geometric mean": "2.1",
    "BALB/c arithmetic mean": "3.9",
    "BALB/c mode": "1.6",
    "BALB/c geometric mean": "2.7",
}
FIGURE_7 = {
    "HUVEC median": {"normal": "0.41", "blood": "0.14"},
    "HUVEC mode": {"normal": "0.29", "blood": "0.06"},
    "HUVEC geometric mean": {"blood": "0.21"},
    "C57BL/6 median": {"normal": "0.60", "blood": "0.33"},
    "C57BL/6 mode": {"normal": "0.61", "blood": "0.32"},
    "C57BL/6 geometric mean": {"blood": "0.30"},
    "BALB/c median": {"normal": "0.49", "blood": "0.21"},
    "BALB/c mode": {"normal": "0.70", "blood": "0.48"},
}
TUMOUR_BEFORE = {"3-week mixture": "49.24", "6-week mixture": "93.77"}
TUMOUR_AFTER = "41"
SEEN_AFTER = ("3-week mixture", "3-week D2", "6-week mixture")
FIGURE_S3 = {("C57BL/6", "geometric mean"): "25", ("BALB/c", "mode"): "54"}


class Number(NamedTuple):
    scenario: str
    quantity: str
    paper: str
    ours: float
    role: str

    @property
    def is_missed(self) -> bool:
        last_digit = 10.0 ** Decimal(self.paper).as_tuple().exponent
        gap = abs(self.ours - float(self.paper))
        return bool(gap > max(last_digit, LARGEST_GAP * abs(float(self.paper))))


def before(scenario: vegf.Scenario, compartment: str) -> float:
    return simulate(scenario).free_vegf(compartment)[0]


def after(scenario: vegf.Scenario, compartment: str) -> float:
    return simulate(scenario).free_vegf(compartment)[-1]


def fold(scenario: vegf.Scenario, compartment: str) -> float:
    return simulate(scenario).fold(compartment)[-1]


def figure_5() -> Iterator[Number]:
    for name, (levels, *printed) in FIGURE_5.items():
        updated = CONTROL.changed(normal_ec=vegf.Receptors(*levels))
        times = (("before", before, GUIDED), ("day 21", after, SEEN))
        for (when, free, role), numbers in zip(times, printed, strict=True):
            for place, paper in zip(COMPARTMENTS, numbers.split(), strict=True):
                change = 100 * (free(updated, place) / free(CONTROL, place) - 1)
                yield Number(name, f"{place}, {when}: % from control", paper, change, role)
    ratio = before(CONTROL, "normal") / before(updated, "normal")
    yield Number(name, "normal, before: control over this", "1.7", ratio, GUIDED)


def figure_6() -> Iterator[Number]:
    for name, paper in FIGURE_6.items():
        ratio = fold(vegf.preset(name), "blood") / fold(CONTROL, "blood")
        yield Number(name, "blood: fold change over control's", paper, ratio, SEEN)


def figure_7() -> Iterator[Number]:
    for name, printed in FIGURE_7.items():
        for place, paper in printed.items():
            ratio = before(vegf.preset(name).changed(tumour_cm3=0), place) / before(HEALTHY, place)
            yield Number(name, f"{place}, before: over control", paper, ratio, GUIDED)


def tumours() -> Iterator[Number]:
    small, quantity = CONTROL.changed(tumour_cm3=0.62), "tumour, day 21: pM"
    for name, paper in TUMOUR_BEFORE.items():
        yield Number(name, "tumour, before: pM", paper, before(vegf.preset(name), "tumour"), GUIDED)
    yield Number("Control, 0.62 cm³", quantity, TUMOUR_AFTER, after(small, "tumour"), SEEN)
    for name in (f"{age} {part}" for age, parts in TUMOUR_ENDOTHELIUM.items() for part in parts):
        role = SEEN if name in SEEN_AFTER else PREDICTED
        yield Number(name, quantity, TUMOUR_AFTER, after(vegf.preset(name), "tumour"), role)
    resistant = fold(vegf.with_value(small, "tumour_ec.vegfr1", 69_500), "tumour")
    yield Number("3-week D2, VEGFR1 only", "tumour: fold change", "1.64", resistant, SEEN)
    level = vegf.break_even(small)
    yield Number("Control, 0.62 cm³", "VEGFR1 at which the fold change is 1", "35000", level, SEEN)


def figure_s3() -> Iterator[Number]:
    def blood(name: str) -> float:
        level = vegf.preset(name).normal_ec.vegfr1
        return before(vegf.with_value(CONTROL, "normal_ec.vegfr1", level), "blood")

    for (strain, value), paper in FIGURE_S3.items():
        gap = 100 * (1 - blood(f"HUVEC {value}") / blood(f"{strain} {value}"))
        name = f"HUVEC against {strain}, {value}, VEGFR1 only"
        yield Number(name, "blood, before: % lower", paper, gap, PREDICTED)


SECTIONS = {
    "Figure 5: updating normal endothelium": figure_5,
    "Figure 6: single values under treatment": figure_6,
    "Figure 7: single values in the healthy body": figure_7,
    "Figures 10 and 12: tumour endothelium": tumours,
    "Figure S3: cultured against fresh cells": figure_s3,
}

TEXT = """\
# The VEGF model beside the paper

{disclaimer}

Weddell and Imoukhuede (2014), *Quantitative characterization of cellular membrane-receptor
heterogeneity through statistical and computational modeling*, print no equations. Punctum's
[model](methods/vegf.md) is rebuilt from related ones. Of the {count} results below, it misses
{missed}. That makes it a reconstruction that largely agrees with the paper. It is not a validation.
The paper has a published correction (doi 10.1371/journal.pone.0107095) that we have not read, so some
of its numbers below may since have changed.

`python docs/scripts/vegf_paper.py` computes our numbers and writes this page.

## What was calibrated, and what is a prediction

No parameter was fitted to the paper. One was calibrated to an outside figure: myocytes secrete at
the rate that gives 4.5 pM free VEGF in the control's plasma (we get {plasma:.3f}). Most of the
comparisons are still not blind, and each row says how far.

| Role | Rows | Meaning |
| --- | --- | --- |
| guided | {guided} | Used to choose among known forms of the model: VEGF degrades in tissue, there is no soluble VEGFR1 or macroglobulin, and tumour endothelium has half its receptors on each face. |
| seen | {seen} | Already known to favour 4.5 pM when that target was adopted. |
| prediction | {predicted} | Compared only once the model was fixed. |

## What we miss

A row is a **miss** if ours differs by more than {gap:.0%}, and by more than one in the paper's
last digit.

{misses}

- The HUVEC geometric mean's 0.21 may be a misprint. The median has almost the same receptor
  levels, and the paper gives 0.14 for it.
- The paper gives one approximate level, 41 pM, for all treated tumours. Its own fold change of 1.64
  times our starting level for D2 is {d2:.1f} pM, so that level may not be meant to cover D2.
- The paper shows no data for its 35,000 VEGFR1 per cell.
- Figure S3's text names no strain or compartment. We took blood before treatment, and the strain
  that comes closest.
- The other gaps may come from rounded receptor levels, or from the unchecked parameters below.

Figure 11's insertion rate, about 10⁻¹⁴ per second for 69,500 VEGFR1 per cell, is not reproduced
either, and we cannot tell its unit. Ours is {insertion:.1f} receptors per cell per second. Its
conclusion holds: a slower insertion makes treatment lower tumour VEGF again. Table 1 rests on the
authors' own cells, so it cannot be repeated here.

## Every number

All are for free VEGF. The paper's "no noticeable effect" is entered as 0. Its text also gives the
HUVEC mode in blood as 0.29, which repeats its value for normal tissue.

{sections}

## Parameters that could not be checked against a source

The same goes for the default dose, 10 mg/kg over 90 minutes. The
[method](methods/vegf.md#where-the-parameters-come-from) says how far the other sources were read.

| Parameter | Value | Unit |
| --- | --- | --- |
{unchecked}
"""  # noqa: E501


def table(numbers: list[Number]) -> str:
    def ours(number: Number) -> str:
        decimals = -Decimal(number.paper).as_tuple().exponent
        return f"{number.ours:.{0 if number.ours > 1000 else min(decimals + 1, 3)}f}"

    rows = [
        f"| {n.scenario} | {n.quantity} | {n.paper} | {ours(n)} | "
        f"{n.role}{', **miss**' * n.is_missed} |"
        for n in numbers
    ]
    return "\n".join(["| Scenario | Quantity | Paper | Ours | Role |", f"|{' --- |' * 5}", *rows])


def page() -> str:
    sections = {title: list(numbers()) for title, numbers in SECTIONS.items()}
    every = [number for numbers in sections.values() for number in numbers]
    roles, misses = [n.role for n in every], [n for n in every if n.is_missed]
    parameters = vegf.parameter_table(vegf.Parameters())
    unchecked = parameters[parameters["source"].isin([UNCHECKED, CALIBRATED])]
    return TEXT.format(
        disclaimer=DISCLAIMER,
        count=len(every),
        missed=len(misses),
        plasma=before(CONTROL, "blood"),
        guided=roles.count(GUIDED),
        seen=roles.count(SEEN),
        predicted=roles.count(PREDICTED),
        gap=LARGEST_GAP,
        misses=table(misses),
        d2=1.64 * before(vegf.preset("3-week D2"), "tumour"),
        insertion=69_500 * CONTROL.parameters.internalisation,
        sections="\n\n".join(f"### {title}\n\n{table(rows)}" for title, rows in sections.items()),
        unchecked="\n".join(
            f"| {row.parameter} | {row.value:g} | {row.unit} |" for row in unchecked.itertuples()
        ),
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
