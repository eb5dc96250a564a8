"""The figures of receptor counts."""
