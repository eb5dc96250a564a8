"""From the encounter gains of fitted domains to their predicted effect on VEGF signalling."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from punctum.base.text import number_text
from punctum.gold.domains import intervals
from punctum.gold.domains.bootstrap import DomainAnalysis
from punctum.gold.domains.quantities import GAIN
from punctum.gold.signalling.dimers import dose_response
from punctum.gold.signalling.settings import SOURCE, SignallingSettings
from punctum.study.gold.domains import glossaries
from punctum.study.gold.domains.plots.signalling import signalling_plot
from punctum.study.output import Output

NOT_FITTED = "not fitted"


def gain_cells(analysis: DomainAnalysis) -> dict[str, object]:
    """Return the encounter gain of the model that is needed. What is not known is empty."""
    row = analysis.parameters(max(analysis.n_types, 1)).loc[GAIN]
    value, low, high, status = row[["value", "low", "high", "status"]]
    if status == intervals.NO_DOMAINS:
        value = 1.0
    elif status == intervals.LOWER_BOUND:
        value = high = np.nan
    elif status not in (intervals.DETERMINED, intervals.POORLY_DETERMINED):
        value = low = high = np.nan
    return {GAIN: value, f"{GAIN}_low": low, f"{GAIN}_high": high, f"{GAIN}_status": status}


def gain_table(analyses: Mapping[str, DomainAnalysis | None]) -> dict[str, pd.DataFrame]:
    """Return the table from which ``with_signalling`` predicts, under its name."""
    unfitted = {f"{GAIN}_status": NOT_FITTED}
    rows = [{"images": name} | (gain_cells(a) if a else unfitted) for name, a in analyses.items()]
    return {GAIN: pd.DataFrame(rows, columns=["images", *glossaries.GAIN_COLUMNS])}


def with_signalling(output: Output, settings: SignallingSettings) -> Output:
    """Add the prediction to an output that has encounter gains. This takes no time."""
    if GAIN not in output.tables:
        return output
    gains = output.tables[GAIN]
    if gains[f"{GAIN}_status"].isin([intervals.NO_DOMAINS, NOT_FITTED]).all():
        return output
    curves = pd.concat([_curve(row, settings) for _, row in gains.iterrows()], ignore_index=True)
    at_dose = [_curve(row, settings, vegf_nm=settings.vegf_nm) for _, row in gains.iterrows()]
    quoted = gains.merge(pd.concat(at_dose), on="images")
    without = (
        f"Model prediction for {settings.receptors:,.0f} receptors a cell at "
        f"{settings.vegf_nm:g} nM VEGF: {number_text(quoted.at[0, 'without_domains'])} signalling "
        "dimers a cell without domains."
    )
    lines = [_line(row, named=len(quoted) > 1) for _, row in quoted.iterrows()]
    plot = signalling_plot(curves, [without, *lines])
    return output.joined(
        Output(
            "",
            f"{without} {lines[0]}" if len(lines) == 1 else "",
            {"signalling": quoted, "signalling_curves": curves},
            {"signalling": plot},
            {f"signalling_{name}": value for name, value in settings.to_dict().items()},
            _methods(settings),
            main_tables={"signalling": glossaries.SIGNALLING},
        )
    )


def _curve(gain: pd.Series, settings: SignallingSettings, **dose: float) -> pd.DataFrame:
    given = gain[[GAIN, f"{GAIN}_low", f"{GAIN}_high"]].to_numpy(float)
    value, low, high = np.nan_to_num(given, nan=1)
    curve = dose_response(value, (low, max(low, high)), settings, **dose)
    curve[["with_domains", "low", "high"]] *= np.where(np.isnan(given), np.nan, 1)
    curve.insert(0, "images", gain["images"])
    return curve


def _line(row: pd.Series, *, named: bool) -> str:
    subject = f"With the domains of {row['images']}" if named else "With these domains"
    status = row[f"{GAIN}_status"]
    if status == intervals.NO_DOMAINS:
        return f"{row['images']} has none."
    if status == NOT_FITTED:
        return f"{row['images']} could not be fitted."
    if np.isnan(row["low"]):
        return f"{subject} there is no prediction, as the encounter gain is not determined."
    if status == intervals.LOWER_BOUND:
        low, gain = number_text(row["low"]), number_text(row[f"{GAIN}_low"])
        return f"{subject}, at least {low} (encounter gain at least {gain}: only a bound)."
    value, low, high, gain = map(number_text, row[["with_domains", "low", "high", GAIN]])
    return f"{subject}, {value} ({low} to {high}; encounter gain {gain})."


def _methods(settings: SignallingSettings) -> str:
    usual = SignallingSettings().to_dict()
    edited = [
        f"{name} = {value:g}"
        for name, value in settings.to_dict().items()
        if name.endswith("_rate") and value != usual[name]
    ]
    exceptions = f", except for {', '.join(edited)}" if edited else ""
    return (
        "Ligand-bridged receptor dimers were predicted at steady state, for "
        f"{settings.receptors:,.0f} receptors on {settings.membrane_area_um2:,g} µm² of membrane, "
        "by Punctum's mass-action model. It takes receptors to pass in and out of domains much "
        "faster than they react, so that domains speed every reaction between two receptors by the "
        "encounter gain. Rate constants were "
        f"from {SOURCE}{exceptions}."
    )
