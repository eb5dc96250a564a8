"""The Fish metastases panel."""
