"""The VEGF simulation panel."""
