"""Correcting points on an image, for gold particles and metastases alike."""
