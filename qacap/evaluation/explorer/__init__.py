"""Sorting and filtering an evaluation's photos by how their captions fail."""
