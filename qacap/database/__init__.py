"""The SQLite file that holds studies and judgements, and the folder that can keep it."""

from pathlib import Path

DEFAULT_FILE = Path("annotations/judgements.db")
