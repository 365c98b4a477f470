"""How far qacap's tokens and caption scores agree with pycocoevalcap's."""

from itertools import chain
from pathlib import Path

import click

from qacap.metrics.tokenizer import tokenize
from tests.support.peer_scores import (
    Scores,
    peer_scores,
    peer_tokens,
    qacap_scores,
    real_sets,
)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """DATA holds flickr8k/, coco/, vizwiz/ and THumB's ratings/."""
    for name, references, predictions in real_sets(data):
        texts = [*chain.from_iterable(references), *predictions]
        differing = sum(
            " ".join(tokenize(text)) != tokens
            for text, tokens in zip(texts, peer_tokens([texts])[0], strict=True)
        )
        gap = _gap(qacap_scores(references, predictions), peer_scores(references, predictions))
        print(
            f"{name}: {len(predictions):,} images; {differing} of {len(texts):,} captions "
            f"tokenised differently; largest gap {gap:.1e}"
        )


def _gap(scores: Scores, expected: Scores) -> float:
    return max(abs(scores[name] - expected[name]) for name in expected)


if __name__ == "__main__":
    main()
