"""A rater's way through a study: which item comes next, and saving the answers."""
