"""`python -m qacap`, the form that Accelerate's and torch's launchers need."""

from qacap.cli import main

main(prog_name="qacap")
