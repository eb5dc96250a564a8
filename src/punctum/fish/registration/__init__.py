"""Finding a larva in brightfield, and mapping it onto the template."""

from punctum.fish.registration.automatic import TAIL_CUT, register
from punctum.fish.registration.mapping import Registration

__all__ = ["TAIL_CUT", "Registration", "register"]
