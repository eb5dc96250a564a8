"""The figures of VEGF scenarios."""
