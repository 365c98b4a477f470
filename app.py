"""Starts the app, as a Hugging Face Space does."""

import sys

from qacap.cli import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]], prog_name="qacap")
