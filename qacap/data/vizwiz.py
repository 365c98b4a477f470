"""VizWiz-Captions, with each photo's difficulty and its flaws from VizWiz-QualityIssues."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from qacap.data.coco import read_json, read_photos
from qacap.data.photo import CaptionedPhoto, Difficulty, Split

PARTS = {"train": "train", "dev": "val", "test": "test"}
WORKERS = 5
VOTES_FOR_A_FLAW = 2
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
    # The votes on the official test photos are not published, so a photo may have none.
    flaws: dict[str, int] | None = None
    unrecognizable: int = 0


def is_vizwiz(folder: Path) -> bool:
    return any((folder / "annotations" / f"{part}.json").exists() for part in PARTS.values())


def read_vizwiz(folder: Path, split: Split) -> list[CaptionedPhoto]:
    part = PARTS[split]
    photos = read_photos(folder / "annotations" / f"{part}.json", folder / part)
    flaws = {path: agreed_flaws(votes) for path, votes in read_votes(folder, split).items()}
    return [
        replace(
            photo, difficulty=_difficulty(len(photo.captions), answers), flaws=flaws.get(photo.path)
        )
        for photo, answers in photos
    ]


def read_votes(folder: Path, split: Split) -> dict[Path, dict[str, int]]:
    """Each flaw's votes for each photo that people voted on, whether or not it has a caption."""
    part = PARTS[split]
    file = folder / "quality" / f"{part}.json"
    if not file.exists():
        return {}
    return {
        folder / part / entry.image: {
            **{flaw: entry.flaws.get(code, 0) for code, flaw in _FLAW_CODES.items()},
            "unrecognisable": entry.unrecognizable,
        }
        for entry in read_json(file, list[_QualityVotes], "the layout of VizWiz-QualityIssues")
        if entry.flaws is not None
    }


def agreed_flaws(votes: Mapping[str, int]) -> frozenset[str]:
    return frozenset(flaw for flaw, count in votes.items() if count >= VOTES_FOR_A_FLAW)


def _difficulty(usable_captions: int, answers: int) -> Difficulty | None:
    if answers != WORKERS:
        return None
    return "easy" if usable_captions == WORKERS else "medium" if usable_captions >= 3 else "hard"
