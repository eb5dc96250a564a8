"""How reports name the paper behind the receptor counts and the VEGF model."""

PAPER = "Weddell and Imoukhuede (PLoS ONE, 2014)"
UNREAD_CORRECTION = (
    f"{PAPER} published a correction (doi 10.1371/journal.pone.0107095), which Punctum's authors "
    "have not read."
)
"""For the notes, and never for the methods, which users paste into their own papers."""
