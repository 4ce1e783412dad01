"""Tools for developing Holdfast."""
