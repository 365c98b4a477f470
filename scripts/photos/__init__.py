"""Photos whose flaws or text are known, for the scripts that train and measure."""
