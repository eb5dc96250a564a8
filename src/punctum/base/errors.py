"""Errors whose message is written for the user."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, and the file if there is one."""


class TooFewError(InputError):
    """Too little data for a statistic. The message says how much it needs."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
