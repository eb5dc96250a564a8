"""The foci of several groups, with the larvae that they belong to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from punctum.base.errors import InputError, TooFewError
from punctum.base.text import count_of
from punctum.fish.growth import in_order
from punctum.fish.placement import check_on_template
from punctum.fish.seen import Seen, common_stretch
from punctum.fish.template import Template, default_template
from punctum.spatial.points import Points, as_yx

LABELS = ["group", "experiment", "time_point", "fish"]
"""Together these identify a larva. All are text, and blank where unknown."""
MAX_GROUPS = 10
MAX_FOCI = 15_000
"""In one group, at the time point compared."""
SEEN = {"seen_from": 0.0, "seen_to": 1.0}
"""The columns that say which stretch of a larva was in its frame, with their defaults."""


@dataclass(frozen=True)
class Cohort:
    """Groups of larvae at one time point, on one template.

    A larva is known by its labels: ``group``, ``experiment``, ``time_point`` and ``fish``. Where
    larvae are not named, each focus stands in for one.

    Attributes
    ----------
    foci
        A row per focus: ``y``, ``x``, the labels, its ``larva`` (a row of ``larvae``), and whether
        it is ``compared``: on the ``stretch``, in a larva that is in view.
    larvae
        A row per larva: the labels, its number of compared ``foci``, which may be 0, the part of it
        in frame (``seen_from`` and ``seen_to``, from 0 at the snout to 1 at the tail), and
        ``in_view`` if that holds all of the ``stretch``.
    template
        What the foci are on.
    groups
        The groups' names.
    by_larva
        Whether larvae are named.
    time_point
        The one that was taken, or empty if none is named.
    notes
        What was left out or looks doubtful.
    stretch
        The part of the body on which larvae are compared.
    """

    foci: pd.DataFrame
    larvae: pd.DataFrame
    template: Template
    groups: tuple[str, ...]
    by_larva: bool
    time_point: str
    notes: tuple[str, ...]
    stretch: Seen

    @classmethod
    def from_groups(
        cls,
        groups: Mapping[str, Points],
        template: Template | None = None,
        time_point: str | None = None,
    ) -> Self:
        """Gather each group's points.

        Parameters
        ----------
        groups
            For each of 2 to 10 names, ``(n, 2)`` of ``(y, x)`` in template pixels, or a DataFrame
            that may also have ``fish``, ``experiment`` and ``time_point``.
        template
            By default the built-in one.
        time_point
            By default the last one that every group has.

        Returns
        -------
        Cohort
            The cohort. It cannot know of larvae with no foci, which lower the mean counts: give
            those to ``from_table``.
        """
        return cls.from_table(stack_groups(groups), None, template, time_point)

    @classmethod
    def from_table(
        cls,
        foci: pd.DataFrame,
        larvae: pd.DataFrame | None = None,
        template: Template | None = None,
        time_point: str | None = None,
    ) -> Self:
        """Gather one table of all groups' foci.

        Parameters
        ----------
        foci
            A row per focus: ``y`` and ``x`` in template pixels, ``group``, and any other labels.
        larvae
            A row of labels per larva, which adds those with no foci. It may have ``seen_from`` and
            ``seen_to``.
        template
            By default the built-in one.
        time_point
            By default the last one that every group has.

        Returns
        -------
        Cohort
            The cohort.

        Raises
        ------
        InputError
            Without 2 to 10 groups, or if a label is given for only some foci.
        """
        template = template or default_template()
        yx = as_yx(foci)
        foci = _with_seen(foci).assign(y=yx[:, 0], x=yx[:, 1])
        listed = pd.concat([_with_seen(foci if larvae is None else larvae), foci[[*LABELS, *SEEN]]])
        groups = _group_names(listed)
        time_point, notes = _choose_time_point(listed, groups, time_point)
        foci, listed = (table[table["time_point"] == time_point] for table in (foci, listed))
        _is_known(listed, "experiment", "experiment")
        by_larva = _is_known(listed, "fish", "larva's name")
        if by_larva:
            listed = listed.drop_duplicates(LABELS)
            larva = pd.MultiIndex.from_frame(listed[LABELS]).get_indexer(
                pd.MultiIndex.from_frame(foci[LABELS])
            )
        else:
            listed, larva = foci[[*LABELS, *SEEN]], np.arange(len(foci))
        starts, stops = listed[list(SEEN)].to_numpy().T
        stretch = common_stretch(starts, stops)
        in_view = (starts <= stretch.start) & (stops >= stretch.stop)
        compared = in_view[larva] & stretch.holds(template, foci)
        notes += _unseen_notes(stretch, int((~in_view).sum()))
        counts = np.bincount(larva[compared], minlength=len(listed))
        listed = listed.assign(foci=counts, in_view=in_view)
        foci = foci.drop(columns=list(SEEN)).assign(larva=larva, compared=compared)
        foci = foci.sort_values("larva", kind="stable", ignore_index=True)
        for group in groups:
            own = as_yx(foci[foci["group"] == group])
            if len(own) > MAX_FOCI:
                raise InputError(f"{group} has {len(own):,} foci, and the limit is {MAX_FOCI:,}.")
            notes += check_on_template(own, template, group)
        listed = listed.reset_index(drop=True)
        return cls(foci, listed, template, groups, by_larva, time_point, tuple(notes), stretch)


def stack_groups(groups: Mapping[str, Points]) -> pd.DataFrame:
    """Put each group's points into one table, with ``y``, ``x`` and the ``LABELS``."""
    tables = []
    for name, points in groups.items():
        y, x = as_yx(points).T
        if len(y) == 0:
            raise TooFewError(f"{name} has no foci, so there is no pattern to compare.")
        known = points if isinstance(points, pd.DataFrame) else pd.DataFrame(index=range(len(y)))
        tables.append(text_labels(known).assign(group=name, y=y, x=x))
    if not tables:
        raise TooFewError("There are no groups to compare.")
    return pd.concat(tables, ignore_index=True)


def text_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Return the ``LABELS`` as text, in which the numbers 3 and 3.0 read alike."""
    labels = {}
    for name in LABELS:
        codes, values = pd.factorize(table[name] if name in table else np.full(len(table), ""))
        texts = [f"{v:.15g}" if isinstance(v, float) else str(v).strip() for v in values]
        labels[name] = np.array([*texts, ""], dtype=object)[codes]
    return pd.DataFrame(labels, dtype=object)


def _with_seen(table: pd.DataFrame) -> pd.DataFrame:
    seen = table.reindex(columns=list(SEEN)).astype(float).fillna(SEEN)
    return text_labels(table).join(seen.reset_index(drop=True))


def _unseen_notes(stretch: Seen, out_of_view: int) -> list[str]:
    notes = []
    if stretch != Seen():
        notes.append(
            f"Some larvae are partly out of frame, so all were compared from {stretch.start:.0%} "
            f"to {stretch.stop:.0%} of the way from snout to tail."
        )
    if out_of_view:
        notes.append(
            "Counted only in the regions that were seen: "
            f"{count_of(out_of_view, 'larva', 'larvae')} with less of the body in frame."
        )
    return notes


def _group_names(listed: pd.DataFrame) -> tuple[str, ...]:
    _is_known(listed, "group", "group")
    groups = tuple(name for name in listed["group"].unique() if name)
    if len(groups) < 2:
        found = f"there is only {groups[0]}" if groups else "none is named"
        raise TooFewError(f"A comparison needs two groups or more, but {found}.")
    if len(groups) > MAX_GROUPS:
        raise InputError(f"At most {MAX_GROUPS} groups can be compared, not {len(groups)}.")
    return groups


def _is_known(listed: pd.DataFrame, label: str, meaning: str) -> bool:
    """Say whether a label is given, and refuse one that is given only in part."""
    blank = listed[label] == ""
    if blank.any() and not blank.all():
        where = ", ".join(name for name in listed.loc[blank, "group"].unique() if name)
        raise InputError(
            f"The {meaning} ('{label}') is given for some foci but missing for others"
            f"{f' in {where}' if where else ''}. Give it for all of them, or for none."
        )
    return not blank.any()


def _choose_time_point(
    listed: pd.DataFrame, groups: tuple[str, ...], wanted: str | None
) -> tuple[str, list[str]]:
    _is_known(listed, "time_point", "time point")
    seen = listed.groupby("time_point", sort=False)["group"].nunique()
    shared = in_order(list(seen.index[seen == len(groups)]))
    if not shared:
        raise InputError(
            f"Groups are compared at one time point, but none of {', '.join(seen.index)} has "
            "larvae in every group."
        )
    if wanted:
        if wanted not in shared:
            raise InputError(
                f"Not every group has the time point '{wanted}'. "
                f"Those that they share: {', '.join(shared) or 'none is named'}."
            )
        return wanted, []
    others = ", ".join(name for name in seen.index if name != shared[-1])
    note = f"Compared at {shared[-1]}, the last time point of every group, and not at {others}."
    return shared[-1], [note] if others else []
