"""How alt text differs from captions: length, parts of speech and named entities.

It needs only spaCy and its en_core_web_sm, which qacap does not install.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from numpy.typing import NDArray

_PARTS = {
    "Nouns": "NOUN",
    "Proper nouns": "PROPN",
    "Adjectives": "ADJ",
    "Verbs": "VERB",
    "Numbers": "NUM",
}
_RESAMPLES = 2000


def count(texts: list[str]) -> NDArray[Any]:
    """Texts by: words, each part of speech, and named entities."""
    return np.array(
        [
            [
                sum(not (token.is_punct or token.is_space) for token in text),
                *(sum(token.pos_ == part for token in text) for part in _PARTS.values()),
                len(text.ents),
            ]
            for text in spacy.load("en_core_web_sm").pipe(texts)
        ]
    )


def rates(counts: NDArray[Any]) -> NDArray[Any]:
    totals = counts.sum(axis=0)
    return np.array([totals[0] / len(counts), *(100 * totals[1:] / totals[0])])


def main(folder: Path) -> None:
    images = json.loads((folder / "wiki_split.json").read_bytes())["images"]
    alt, caption = (
        count([each[key]["raw"] for each in images]) for key in ("description", "caption")
    )
    draw = np.random.default_rng(0)
    samples = (draw.integers(len(images), size=len(images)) for _ in range(_RESAMPLES))
    ends = np.percentile([rates(alt[at]) - rates(caption[at]) for at in samples], [2.5, 97.5], 0)
    names = ["Words in each", *(f"{name} in 100 words" for name in (*_PARTS, "Named entities"))]
    print(f"| {len(images)} pictures | Alt text | Caption | Difference (95% interval) |")
    print("| --- | --- | --- | --- |")
    for name, a, c, low, high in zip(names, rates(alt), rates(caption), *ends, strict=True):
        print(f"| {name} | {a:.1f} | {c:.1f} | {a - c:+.1f} ({low:+.1f} to {high:+.1f}) |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python -m scripts.measure.concadia CONCADIA_FOLDER")
    main(Path(sys.argv[1]))
