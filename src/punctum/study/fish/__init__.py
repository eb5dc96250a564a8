"""Studies of larvae."""
