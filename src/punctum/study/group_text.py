"""A comparison of groups in words: its answer, its figure's caption and its methods."""

from collections.abc import Collection, Iterable
from string import ascii_uppercase

import numpy as np
import pandas as pd

from punctum.base.text import count_of, number_text, p_text
from punctum.stats.groups import LEVEL, GroupComparison, effect_words
from punctum.study.glossary import Glossary

MOST_MEASURES_IN_TITLE = 4
GROUP_COMPARISON = Glossary(
    "measure and pair of groups, at each time point",
    {
        "measure": "What is compared, with its unit",
        "label": "The label that was measured",
        "compartment": "The compartment that was measured",
        "scale": "`linear` compares means, and `log` geometric means",
        "time_point": "When the groups are compared",
        "group_a": "The group of reference",
        "group_b": "The group that is set against it",
        "n_*": "The group's replicates",
        "centre_*": "The group's mean or geometric mean. Experiments are weighted as in the test",
        "difference": "`centre_b` less `centre_a`",
        "ratio": "`centre_b` over `centre_a`",
        "hedges_g": "The difference in standard deviations, on the scale of the test",
        "*_low": "The lower end of that effect's 95% interval",
        "*_high": "The upper end of that effect's 95% interval",
        "p_value": "From Welch's t-test or, for a share of replicates, Fisher's exact test",
        "p_adjusted": "The p-value to report: adjusted by Holm's method over all rows",
        "note": "Why a cell is empty, or what was left out",
    },
)


def _sizes_text(comparison: GroupComparison) -> str:
    """Return "3 in WT, 4 in KO", with a range where n differs between measures or time points."""
    summary = comparison.summary[comparison.summary["measure"].isin(comparison.labels)]
    return ", ".join(
        f"{n.min()} in {group}" if n.nunique() == 1 else f"{n.min()} to {n.max()} in {group}"
        for group, n in summary.groupby("group", sort=False)["n"]
    )


def answer_table(comparison: GroupComparison, leading: Collection[str], units: str) -> pd.DataFrame:
    """Tabulate the leading measures for a reader, and any other clear difference."""
    pairs, rows = comparison.pairs, []
    for _, pair in pairs[
        pairs["measure"].isin(leading) | (pairs["p_adjusted"] <= LEVEL)
    ].iterrows():
        at = f" at {pair[comparison.within]}" if comparison.within else ""
        name, value, interval = effect_words(pair)
        centres = [pair["centre_b"], pair["centre_a"]]
        values = " against ".join(map(number_text, centres))
        is_tested = np.isfinite(pair["p_adjusted"])
        rows.append(
            {
                "Measure": comparison.labels[pair["measure"]] + at,
                "Groups": f"{pair['group_b']} against {pair['group_a']}",
                f"n ({units})": f"{pair['n_b']} and {pair['n_a']}",
                "Average": f"{values} ({_centre(comparison, pair['measure'])}s)"
                if np.isfinite(centres).all()
                else "",
                "Effect": f"{name} {value}" if value else "",
                "95% interval": interval,
                "Adjusted p": p_text(pair["p_adjusted"]).removeprefix("p = ")
                if is_tested
                else pair["note"],
            }
        )
    table = pd.DataFrame(rows)
    if len(table) and table["Groups"].nunique() == 1:
        return table.rename(columns={"Average": table["Groups"][0]}).drop(columns="Groups")
    return table


def title_text(comparison: GroupComparison) -> str:
    """Name the measures of a figure, without their units."""
    names = [label.split(" (")[0] for label in comparison.labels.values()]
    if len(names) > MOST_MEASURES_IN_TITLE:
        names = [names[0], f"{len(names) - 1} other measures"]
    return f"{_joined([names[0], *map(_in_sentence, names[1:])])} in each group"


def caption_text(comparison: GroupComparison, replicates: str, averaged: str) -> str:
    """Say what each mark is. ``averaged`` names the specimens, if a replicate has several."""
    faint = f", each the mean of its {averaged} (faint dots)" if averaged else ""
    panels: dict[str, list[str]] = {}
    for number, measure in enumerate(comparison.labels):
        panels.setdefault(_centre(comparison, measure), []).append(panel_letter(number))
    bars = [
        f"the {centre}" if len(panels) == 1 else f"the {centre} ({', '.join(letters)})"
        for centre, letters in panels.items()
    ]
    cut = any(is_cut_at_zero(comparison, measure) for measure in comparison.labels)
    caption = (
        f"Dots are {replicates}{faint}; n = {_sizes_text(comparison)}. Bars show "
        f"{_joined(bars, 'or')} with its 95% confidence interval{', cut at zero' if cut else ''}."
    )
    if len(bracketed(comparison)):
        caption += f" p-values are from {_tests(comparison)}."
    return caption


def panel_letter(number: int) -> str:
    """Return A, B, C and so on, counting from 0."""
    return ascii_uppercase[number % 26] * (number // 26 + 1)


def bracketed(comparison: GroupComparison) -> pd.DataFrame:
    """Return the pairs whose p-values are drawn. With more than two groups there is no room."""
    pairs = comparison.pairs.dropna(subset="p_adjusted")
    has_room = comparison.summary["group"].nunique() == 2
    return pairs[pairs["measure"].isin(comparison.labels) & has_room]


def is_cut_at_zero(comparison: GroupComparison, measure: str) -> bool:
    """Say whether an interval reaches below zero, where none of the values does."""
    summary, values = (t[t["measure"] == measure] for t in (comparison.summary, comparison.values))
    return bool(summary["low"].min() < 0 <= values["value"].min())


def methods_text(comparison: GroupComparison, replicate: str, averaged: str, blocked: bool) -> str:
    """Describe the tests that were made."""
    if comparison.pairs["p_adjusted"].isna().all():
        return ""
    by = "by replicate" if replicate == "replicate" else f"with the {replicate} as the replicate"
    text = f"Groups were compared {by}"
    if averaged:
        text += f", taking the mean of its {averaged}"
    if blocked:
        text += ", and the experiment as a block"
    text += f", by {_tests(comparison)}."
    on_log = [
        _in_sentence(label.split(" (")[0])
        for measure, label in comparison.labels.items()
        if _centre(comparison, measure) == "geometric mean"
    ]
    if on_log:
        text += f" A log scale was used for {_joined(on_log)}, so effects there are ratios of "
        text += "geometric means."
    return f"{text} Effects carry 95% confidence intervals, which are not adjusted."


def _tests(comparison: GroupComparison) -> str:
    exact = (
        " or, for shares, Fisher's exact test"
        if set(comparison.shares) & {*comparison.labels}
        else ""
    )
    count = int(comparison.pairs["p_adjusted"].notna().sum())
    adjusted = f", with Holm's adjustment for {count_of(count, 'comparison')}" if count > 1 else ""
    return f"Welch's two-sided t-test{exact}{adjusted}"


def _centre(comparison: GroupComparison, measure: str) -> str:
    if measure in comparison.shares:
        return "share"
    on_log = comparison.summary.loc[comparison.summary["measure"] == measure, "scale"] == "log"
    return "geometric mean" if on_log.any() else "mean"


def _in_sentence(label: str) -> str:
    """Lower the first letter, unless it starts a name such as VEGFR1."""
    return label[0].lower() + label[1:] if label[1:2].islower() else label


def _joined(names: Iterable[str], word: str = "and") -> str:
    *others, last = names
    return f"{', '.join(others)} {word} {last}" if others else last
