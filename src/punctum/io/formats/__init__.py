"""A module for each family of image files. Each opens a file as a list of scenes."""
