"""The Domain fit panel."""
