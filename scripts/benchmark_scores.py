"""Time qacap's caption scores against pycocoevalcap's, and measure how far they agree."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, cycle, islice
from pathlib import Path

import click
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from qacap.data.coco import read_references
from qacap.metrics.scores import References, estimate
from qacap.metrics.tokenizer import tokenize

Captions = Sequence[Sequence[str]]
Scores = dict[str, float]

_COCO_LAYOUT = [
    "coco/captions.json",
    "vizwiz/annotations/val.json",
    "vizwiz/annotations/val-text-only.json",
]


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


def qacap_scores(references: Captions, predictions: Sequence[str]) -> Scores:
    estimates = estimate([References(references).measure(predictions)])
    return {name: each.value for name, each in estimates.items()}


def peer_scores(references: Captions, predictions: Sequence[str]) -> Scores:
    truth, guesses = peer_tokens(references), peer_tokens([[each] for each in predictions])
    bleus, _ = Bleu().compute_score(truth, guesses, verbose=0)
    return {
        **{f"bleu{length}": 100 * bleu for length, bleu in enumerate(bleus, start=1)},
        "rouge_l": 100 * Rouge().compute_score(truth, guesses)[0],
        "cider": 100 * Cider().compute_score(truth, guesses)[0],
    }


def peer_tokens(images: Captions) -> dict[int, list[str]]:
    entries = {image: [{"caption": text} for text in texts] for image, texts in enumerate(images)}
    return dict(PTBTokenizer().tokenize(entries))


def real_sets(data: Path) -> Iterator[tuple[str, Captions, Sequence[str]]]:
    """Names, references and predictions. Without a system, an image's first caption is one."""
    truth = {row["seg_id"]: row["refs"] for row in _rows(data / "ratings/thumb_references.jsonl")}
    systems = defaultdict(list)
    for row in _rows(data / "ratings/thumb_mscoco.jsonl"):
        systems[row["SYS"]].append(row)
    for system, rows in systems.items():
        references = [truth[row["seg_id"]] for row in rows]
        yield f"THumB {system}", references, [row["hyp"] for row in rows]

    sets: dict[str, Captions] = {
        name: list(read_references(data / name).values()) for name in _COCO_LAYOUT
    }
    for name, images in (sets | {"flickr8k": _flickr8k(data)}).items():
        several = [captions for captions in images if len(captions) > 1]
        yield name, [captions[1:] for captions in several], [captions[0] for captions in several]


def _report_speed(data: Path, images: int) -> None:
    # A set that is too small starts again. Each prediction is a caption of the next image.
    references = list(islice(cycle(_flickr8k(data)), images))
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


def _flickr8k(data: Path) -> Captions:
    captions = defaultdict(list)
    for line in (data / "flickr8k/Flickr8k.token.txt").read_text("utf-8").splitlines():
        key, caption = line.split("\t")
        captions[key.partition("#")[0]].append(caption)
    return list(captions.values())


def _rows(file: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


if __name__ == "__main__":
    main()
