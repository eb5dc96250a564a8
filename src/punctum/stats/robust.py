"""Measures of spread that a few wild values do not move."""

SD_PER_MAD = 1.4826
"""A normal distribution's standard deviation over its median absolute deviation."""
