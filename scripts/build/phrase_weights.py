"""Fit the weights in qacap/safety/label.py, by which a message chooses among the print.

A phrase counts as a name if people used most of its words in their captions or answers.
"""

import json
import re
from pathlib import Path

import click
from sklearn.linear_model import LogisticRegression

from qacap.data import read_questions, read_split
from qacap.evidence.gathering import read_view
from qacap.models.cache import View
from qacap.safety import label
from qacap.safety.witnesses import is_in


@click.command(help=__doc__)
@click.option("--vizwiz", type=Path, required=True, help="Holds train/, with its questions too.")
def main(vizwiz: Path) -> None:
    captions = {photo.path: photo.captions for photo in read_split(vizwiz, "train")}
    traits, were_used = [], []
    for photo in read_questions(vizwiz, "train"):
        reading = read_view(View(photo.path, None, cached=True))
        phrases = [] if label.kind_of_page(reading) else label.phrases_in(reading, "")
        written = [*photo.captions, *captions.get(photo.path, ())]
        for phrase in phrases:
            if words := re.findall(r"[^\W\d]{3,}", phrase.text):
                traits.append(label.traits_of(phrase, phrases))
                were_used.append(sum(is_in(each, written) for each in words) >= 0.6 * len(words))
    rows = [list(each.values()) for each in traits]
    (weights,) = LogisticRegression(fit_intercept=False).fit(rows, were_used).coef_.round(2)
    click.echo(f"{sum(were_used)} of {len(rows)} phrases were used.")
    click.echo(json.dumps(dict(zip(traits[0], weights.tolist(), strict=True)), indent=4))


if __name__ == "__main__":
    main()
