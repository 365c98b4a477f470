"""VizWiz-Captions, with each photo's difficulty and its flaws from VizWiz-QualityIssues."""

from dataclasses import dataclass, replace
from pathlib import Path

from qacap.data.coco import read_photos
from qacap.data.photo import CaptionedPhoto, Difficulty, Split
from qacap.data.reading import read_json

_PARTS = {"train": "train", "dev": "val", "test": "test"}
_WORKERS = 5
_VOTES_FOR_A_FLAW = 2
_FLAW_CODES = {
    "BLR": "blur",
    "BRT": "bright",
    "DRK": "dark",
    "FRM": "framing",
    "OBS": "obscured",
    "ROT": "rotation",
}


@dataclass(slots=True)
class _QualityVotes:
    image: str
    flaws: dict[str, int]
    unrecognizable: int


def is_vizwiz(folder: Path) -> bool:
    return any((folder / "annotations" / f"{part}.json").exists() for part in _PARTS.values())


def read_vizwiz(folder: Path, split: Split) -> list[CaptionedPhoto]:
    part = _PARTS[split]
    photos = read_photos(folder / "annotations" / f"{part}.json", folder / part)
    # The votes on test photos are not published.
    flaws = {} if split == "test" else _read_flaws(folder / "quality" / f"{part}.json")
    return [
        replace(
            photo,
            difficulty=_difficulty(len(photo.captions), answers),
            flaws=flaws.get(photo.path.name),
        )
        for photo, answers in photos
    ]


def read_voted_photos(folder: Path, split: Split) -> dict[Path, frozenset[str]]:
    """Map each photo that has quality votes to its flaws, whether or not it has a caption."""
    part = _PARTS[split]
    flaws = _read_flaws(folder / "quality" / f"{part}.json")
    return {folder / part / name: agreed for name, agreed in flaws.items()}


def _difficulty(usable_captions: int, answers: int) -> Difficulty | None:
    if answers != _WORKERS:
        return None
    return "easy" if usable_captions == _WORKERS else "medium" if usable_captions >= 3 else "hard"


def _read_flaws(file: Path) -> dict[str, frozenset[str]]:
    if not file.exists():
        return {}
    entries = read_json(file, list[_QualityVotes], "the layout of VizWiz-QualityIssues")
    return {votes.image: _agreed_flaws(votes) for votes in entries}


def _agreed_flaws(votes: _QualityVotes) -> frozenset[str]:
    counts = {flaw: votes.flaws.get(code, 0) for code, flaw in _FLAW_CODES.items()}
    counts["unrecognisable"] = votes.unrecognizable
    return frozenset(flaw for flaw, count in counts.items() if count >= _VOTES_FOR_A_FLAW)
