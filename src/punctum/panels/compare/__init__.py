"""The Compare groups panel."""
