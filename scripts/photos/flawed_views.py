"""Views whose flaws are known, for training the flaw detector and for testing it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

from qacap.data import read_split
from qacap.data.photo import Split
from qacap.data.vizwiz import agreed_flaws, read_votes
from qacap.photos.noise import Change, Noise
from qacap.photos.staged_flaws import Damage


@dataclass(frozen=True)
class FlawedView:
    """A flaw that is `unknown` may or may not be there, and so teaches and tests nothing."""

    path: Path
    damage: Change | None = None
    flaws: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    votes: Mapping[str, int] = field(default_factory=dict)  # people's, if the photo is as it was


# A kind of damage, the flaws that it gives, and those that it leaves in doubt.
Spoiling = tuple[Change, Iterable[str], Iterable[str]]


def _staged(kind: str, ruinous: bool = False, seed: int = 1) -> Spoiling:
    damage = Damage(kind, ruinous, seed)
    return damage, damage.flaws, ["framing", "rotation"] * ruinous


# Rotation, framing and fingers come twice, since they show in the embedding and not the pixels.
TRAINING_DAMAGE: list[Spoiling] = [
    (Noise("shake", seed=1), ["blur"], ["unrecognisable"]),
    (Noise("quarter-turn", seed=1), ["rotation"], []),
    _staged("framing"),
    _staged("blur", ruinous=True),
    (Noise("finger", seed=1), ["obscured"], ["framing"]),
    (Noise("low-light", seed=1), ["dark"], ["blur", "unrecognisable"]),
    _staged("dark", ruinous=True),
    _staged("blur"),
    (Noise("glare", seed=1), ["bright"], ["unrecognisable"]),
    _staged("bright", ruinous=True),
    _staged("rotation"),
    _staged("obscured"),
    (Noise("out-of-focus", seed=1), ["blur"], ["unrecognisable"]),
    _staged("obscured", ruinous=True),
    _staged("framing", seed=2),
    _staged("bright"),
    _staged("framing", ruinous=True),
]
# No training view is made by any of these.
UNSEEN_DAMAGE: list[Spoiling] = [
    (Noise("defocus-blur", 1), ["blur"], []),
    (Noise("zoom-blur", 1), ["blur"], ["unrecognisable"]),
    (Noise("flip"), ["rotation"], []),
    (Noise("crop", 1), ["framing"], []),
    (Noise("cutout", 1), ["obscured"], []),
    (Noise("bright", 1), ["bright"], []),
]


def spoiled(views: Iterable[FlawedView], damages: Sequence[Spoiling]) -> Iterator[FlawedView]:
    """Each view with one more flaw, taking the damages in turn."""
    for view, (damage, flaws, unknown) in zip(views, cycle(damages)):
        known = view.flaws.union(flaws)
        yield FlawedView(view.path, damage, known, view.unknown.union(unknown) - known)


def sound_views(folders: Sequence[Path], split: Split, limit: int) -> list[FlawedView]:
    """Sighted people's photos, which are taken to have no flaw."""
    return [
        FlawedView(each.path) for folder in folders for each in read_split(folder, split, limit)
    ]


def voted_views(vizwiz: Path, split: Split) -> list[FlawedView]:
    votes = read_votes(vizwiz, split)
    return [FlawedView(path, None, agreed_flaws(each), votes=each) for path, each in votes.items()]


def pack_views(folder: Path) -> list[FlawedView]:
    """Close-ups of packs. They are well lit and clear of fingers, but lie any way up."""
    unknown = frozenset(["rotation", "framing"])
    return [FlawedView(path, unknown=unknown) for path in sorted(folder.glob("*.jpg"))]


def low_light_views(folder: Path) -> tuple[list[FlawedView], list[FlawedView]]:
    """Real dark photos, and their well-lit twins."""
    dark, lit = (sorted((folder / kind).glob("*.jpg")) for kind in ("dark", "normal"))
    framing = frozenset(["framing"])
    in_doubt = framing | {"blur", "unrecognisable"}
    return (
        [FlawedView(path, None, frozenset(["dark"]), in_doubt) for path in dark],
        [FlawedView(path, unknown=framing) for path in lit],
    )
