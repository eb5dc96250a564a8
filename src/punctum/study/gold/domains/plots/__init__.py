"""The figures of domain fits."""
