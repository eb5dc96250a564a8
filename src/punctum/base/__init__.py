"""Settings, units, errors and progress. Nothing here imports numpy."""
