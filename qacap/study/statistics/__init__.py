"""Estimates, intervals and agreement, computed on arrays of answers."""
