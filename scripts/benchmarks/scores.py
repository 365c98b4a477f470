"""Time qacap's caption scores against pycocoevalcap's, and measure how far they agree."""

import time
from collections.abc import Callable, Sequence
from itertools import chain, cycle, islice
from pathlib import Path

import click

from qacap.metrics.tokenizer import tokenize
from tests.support.peer_scores import (
    Captions,
    Scores,
    flickr8k_captions,
    peer_scores,
    peer_tokens,
    qacap_scores,
    real_sets,
)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--images", type=click.IntRange(2), default=8000, show_default=True)
@click.option("--agreement", is_flag=True, help="Compare tokens and scores on each set instead.")
def main(data: Path, images: int, agreement: bool) -> None:
    """DATA holds flickr8k/ and, for --agreement, coco/, vizwiz/ and THumB's ratings/."""
    if agreement:
        _report_agreement(data)
    else:
        _report_speed(data, images)


def _report_speed(data: Path, images: int) -> None:
    # A set that is too small starts again. Each prediction is a caption of the next image.
    references = list(islice(cycle(flickr8k_captions(data)), images))
    predictions = [captions[0] for captions in references[1:] + references[:1]]
    print(f"{images:,} images, {sum(map(len, references)):,} references")

    def timed(
        name: str, scorer: Callable[[Captions, Sequence[str]], Scores]
    ) -> tuple[float, Scores]:
        start = time.perf_counter()
        scores = scorer(references, predictions)
        seconds = time.perf_counter() - start
        print(f"{name}: {seconds:.2f} s")
        return seconds, scores

    seconds, scores = timed("qacap, with intervals", qacap_scores)
    peer_seconds, expected = timed("pycocoevalcap", peer_scores)
    print(f"{peer_seconds / seconds:.1f} times as fast; largest gap {_gap(scores, expected):.1e}")


def _report_agreement(data: Path) -> None:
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
