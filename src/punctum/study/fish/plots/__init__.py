"""The figures of larvae and their groups."""
