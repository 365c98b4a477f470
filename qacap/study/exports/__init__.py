"""A study as files: tables, LaTeX and a data set folder."""
