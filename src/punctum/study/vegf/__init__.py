"""VEGF scenarios, from their numbers to tables and figures."""
