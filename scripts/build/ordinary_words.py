"""List the words that English spells in lower case, from SCOWL's American and British lists.

Debian has them in the packages wamerican-large and wbritish-large.
"""

import gzip
import re
from pathlib import Path

import click

from qacap.language.words import ORDINARY_WORDS_FILE


@click.command(help=__doc__)
@click.option("--lists", type=Path, default="/usr/share/dict", show_default=True)
def main(lists: Path) -> None:
    files = (lists / f"{country}-english-large" for country in ("american", "british"))
    words = {word for file in files for word in file.read_text("utf-8").split()}
    text = "\n".join(sorted(word for word in words if re.fullmatch("[a-z]+", word)))
    ORDINARY_WORDS_FILE.write_bytes(gzip.compress(text.encode(), mtime=0))
    click.echo(ORDINARY_WORDS_FILE)


if __name__ == "__main__":
    main()
