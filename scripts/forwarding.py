"""Keeps the script paths that release 0.1.0 documented. A new script needs no file here."""

import os
import sys
from pathlib import Path


def forward_to(module: str) -> None:
    """Become `python -m module`, with the same arguments and working folder."""
    # qacap may come from a wheel, which holds no scripts.
    folders = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
    command = [sys.executable, "-P", "-m", module, *sys.argv[1:]]
    os.execve(sys.executable, command, os.environ | {"PYTHONPATH": os.pathsep.join(folders)})
