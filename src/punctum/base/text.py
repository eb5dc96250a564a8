"""Numbers and errors in the words that panels, commands and reports share."""

import math
import numbers


def count_of(number: int, singular: str, plural: str | None = None) -> str:
    """Return "1 cluster" or "1,200 clusters"."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def number_text(value: float) -> str:
    """Return a result to three figures, or whole if it has more before the point."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def interval_text(low: float, high: float) -> str:
    """Return "0.9 to 2.3", or nothing where there is no interval."""
    return f"{number_text(low)} to {number_text(high)}" if math.isfinite(low) else ""


def p_text(p_value: float) -> str:
    """Return "p = 0.005"."""
    return f"p = {p_value:.2g}" if p_value < 0.04 else f"p = {p_value:.3g}"


def cell_text(value: object) -> str:
    """Show a table's cell: blank if missing, and a fraction to five figures."""
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return ""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return f"{value:.0f}" if 1e5 <= abs(float(value)) < 1e12 else f"{value:.5g}"
    return str(value)


def error_text(error: BaseException) -> str:
    """Say what went wrong, with no traceback."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this."
    if isinstance(error, ValueError | OSError):
        return str(error)
    return f"Unexpected {type(error).__name__}: {error}"
