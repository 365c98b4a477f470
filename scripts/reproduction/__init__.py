"""Scripts that rebuild the two papers' tables."""
