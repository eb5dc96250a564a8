"""Simulated larvae of every build, in every channel that shows a body, and dishes of them.

The networks that find larvae are trained on these alone. The numbers here are the ranges from which
each larva and dish is drawn: where a real image fails, widen them and train again.
"""
