"""Tools for working on qacap. Run one with `python -m scripts.PACKAGE.NAME`."""
