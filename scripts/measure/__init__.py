"""Scripts that measure how well a part works, for the figures in the manual."""
