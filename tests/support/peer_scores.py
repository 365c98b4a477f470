"""Caption scores from qacap and from pycocoevalcap, and real captions to compare them on."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from qacap.data.references import read_references
from qacap.metrics.scores import References, estimate

Captions = Sequence[Sequence[str]]
Scores = dict[str, float]

_COCO_LAYOUT = [
    "coco/captions.json",
    "vizwiz/annotations/val.json",
    "vizwiz/annotations/val-text-only.json",
]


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
        name: list(read_references(data / name).captions.values()) for name in _COCO_LAYOUT
    }
    for name, images in (sets | {"flickr8k": flickr8k_captions(data)}).items():
        several = [captions for captions in images if len(captions) > 1]
        yield name, [captions[1:] for captions in several], [captions[0] for captions in several]


def flickr8k_captions(data: Path) -> Captions:
    captions = defaultdict(list)
    for line in (data / "flickr8k/Flickr8k.token.txt").read_text("utf-8").splitlines():
        key, caption = line.split("\t")
        captions[key.partition("#")[0]].append(caption)
    return list(captions.values())


def _rows(file: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]
