"""How often qacap's tokens are pycocoevalcap's, on real sentences in many languages."""

import gettext
import random
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

import click

from qacap.metrics.tokenizer import tokenize
from tests.support.peer_scores import peer_tokens

_PROGRAM_SYNTAX = re.compile(r"[%<>=_/\\$@]|--")


def translations(language: Path) -> list[str]:
    """The texts in a language's gettext catalogues that are like captions, and not in ASCII."""
    texts = set()
    for file in language.glob("LC_MESSAGES/*.mo"):
        with file.open("rb") as content, suppress(ValueError, LookupError):
            catalogue = vars(gettext.GNUTranslations(content))["_catalog"]
            texts |= {" ".join(unicodedata.normalize("NFC", t).split()) for t in catalogue.values()}
    plain = (text for text in texts if not (text.isascii() or _PROGRAM_SYNTAX.search(text)))
    return sorted(text for text in plain if 8 < len(text) < 120)


@click.command(help=__doc__)
@click.argument("locales", type=Path, default="/usr/share/locale")
@click.option("--each", default=60, show_default=True, help="Texts for each language.")
def main(locales: Path, each: int) -> None:
    languages = [texts for folder in sorted(locales.iterdir()) if (texts := translations(folder))]
    chosen = random.Random(0)
    texts = [text for found in languages for text in chosen.sample(found, min(each, len(found)))]
    # pycocoevalcap looks at the next caption's first word, so a neutral one follows each.
    theirs = peer_tokens([[text, "next"] for text in texts])
    differing = [text for at, text in enumerate(texts) if " ".join(tokenize(text)) != theirs[at][0]]
    click.echo("\n".join(differing))
    click.echo(f"{len(differing)} of {len(texts):,} texts in {len(languages)} locales differ.")


if __name__ == "__main__":
    main()
