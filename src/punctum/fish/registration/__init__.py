"""Finding larvae in any channel that shows their bodies, and mapping each onto the template."""

from punctum.fish.registration.automatic import find_larvae, register
from punctum.fish.registration.clicks import larva_at
from punctum.fish.registration.doubts import TAIL_CUT
from punctum.fish.registration.mapping import Registration

__all__ = ["TAIL_CUT", "Registration", "find_larvae", "larva_at", "register"]
