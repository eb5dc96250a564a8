"""The Receptors panel."""
