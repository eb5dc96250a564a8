"""The record, the sheet, saving, keys and batches of a study. It knows no subject."""
