"""The figures of micrographs."""
