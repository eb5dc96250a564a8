"""Domain fits of a study's images."""
