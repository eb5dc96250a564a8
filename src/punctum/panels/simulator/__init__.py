"""The Pattern simulator panel."""
