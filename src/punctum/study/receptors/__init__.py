"""Receptor counts, from tubes to tables and figures."""
