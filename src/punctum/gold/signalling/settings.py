"""The receptor count and rate constants of the signalling model."""

from dataclasses import dataclass

from punctum.base.settings import Settings, setting

SOURCE = (
    "Sarabipour and Mac Gabhann's model of VEGF-A and VEGFR2 on HUVECs "
    "(SSarabipour/VEGFR-Trafficking-Projects)"
)
STATED_MEMBRANE_UM2 = 1000.0
"""The membrane area for which the rates between two receptors are stated."""


def _rate(default: float, label: str, meaning: str, unit: str) -> float:
    text = f"{meaning} From Sarabipour and Mac Gabhann."
    return setting(default, label, text, minimum=1e-12, maximum=1e4, unit=unit, advanced=True)


@dataclass(frozen=True)
class SignallingSettings(Settings):
    """One cell's receptors and how they react."""

    receptors: float = setting(
        4900.0,
        "Receptors per cell",
        "Receptors per cell, for signalling. Gold marks only some, so take the count from flow "
        "cytometry. The default is VEGFR2 on HUVECs.",
        minimum=1,
        maximum=1e8,
    )
    vegf_nm: float = setting(
        0.1,
        "VEGF",
        "The concentration of free VEGF at which signalling is quoted. The curve covers them all.",
        minimum=1e-4,
        maximum=1e3,
        unit="nM",
    )
    membrane_area_um2: float = setting(
        STATED_MEMBRANE_UM2,
        "Cell surface",
        "The membrane of one cell. In a smaller one, the same receptors meet more often.",
        minimum=1,
        maximum=1e6,
        unit="µm²",
        advanced=True,
    )
    binding_rate: float = _rate(0.005, "Binding, a", "VEGF binds a receptor.", "/nM/s")
    unbinding_rate: float = _rate(0.0224, "Unbinding, c", "VEGF leaves a receptor.", "/s")
    pairing_rate: float = _rate(
        2e-6, "Pairing, b", "Two receptors pair, per receptor in 1,000 µm².", "/s"
    )
    parting_rate: float = _rate(0.01, "Parting, d", "Two paired receptors part.", "/s")
    bridging_rate: float = _rate(
        1.911e-4, "Bridging, s", "Bound VEGF takes a second receptor, per one in 1,000 µm².", "/s"
    )
    closing_rate: float = _rate(
        0.955, "Closing, p", "VEGF on one receptor of a pair binds the other.", "/s"
    )
    contact_rate: float = _rate(0.01, "Contact, q", "Two bridged receptors pair.", "/s")
