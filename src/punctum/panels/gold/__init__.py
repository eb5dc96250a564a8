"""The Gold particles panel."""
