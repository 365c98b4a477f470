"""The one sentence that says whether a pair's second model helps, and by how much."""

from collections.abc import Sequence
from dataclasses import dataclass

from qacap.data.photo import DIFFICULTIES
from qacap.evaluation.results import Results, Slice
from qacap.metrics.intervals import Estimate
from qacap.models.checkpoint import UNTUNED
from qacap.models.loading import fingerprint_of
from qacap.models.naming import parse_model
from qacap.tables import FEWEST_FOR_AN_INTERVAL
from qacap.ui.shell.labels import NOISE_LABELS, model_label

# The noises that a headline is about, most telling first. None is the photo as it was taken.
_CONDITIONS = {
    "camera": "with camera damage",
    "random": "with the paper’s noise",
    None: "with no added noise",
}
# Blind people's own photos bring their own damage, so there the photo as it was taken comes first.
_OF_REAL_PHOTOS = [None, "camera", "random"]


@dataclass(frozen=True)
class Headline:
    """One system's CIDEr-D minus another's, on the slices of one result file that tell most."""

    results: Results
    first: str
    second: str
    slices: Sequence[Slice]

    @property
    def question(self) -> str:
        first, second = model_label(self.first), model_label(self.second)
        other = f"photos {_condition(self.slices[0])}"
        photos = "blind people’s own photos" if self._is_of_real_photos else other
        return f"Is {second} better than {first} on {photos}?"

    @property
    def answer(self) -> str:
        main, *others = self.slices
        gap, second = self._gap(main), model_label(self.second)
        if main.photos < FEWEST_FOR_AN_INTERVAL:
            return f"Only {main.photos} photo(s) were scored, which is too few to tell."
        verdict = {1: "Yes", -1: "No", 0: "Not measurably"}[gap.sign]
        score = main.scores[self.first]["cider"].value
        split = "" if self.results.split == "all" else f"{self.results.split} "
        photos = f"{main.photos:,} {self.results.data} {split}photos {_condition(main)}"
        if self._is_of_real_photos:
            photos = f"{main.photos:,} {split}photos that blind people took"
        beside = [f"; {_condition(each)}, {_in_words(self._gap(each))}" for each in others[:1]]
        return (
            f"{verdict}: on {photos}, {second} scores {abs(gap.value):.1f} CIDEr-D points "
            f"{'above' if gap.value >= 0 else 'below'} {model_label(self.first)}’s {score:.1f} "
            f"(95% interval {gap.low:+z.1f} to {gap.high:+z.1f}){''.join(beside)}."
        )

    @property
    def _is_of_real_photos(self) -> bool:
        return _is_real(self.results) and self.slices[0].noise is None

    def _gap(self, scored: Slice) -> Estimate:
        gaps = {(each.system, each.minus): each.scores["cider"] for each in scored.differences}
        if (self.second, self.first) in gaps:
            return gaps[self.second, self.first]
        reverse = gaps[self.first, self.second]
        return -reverse


def pair_headlines(files: Sequence[Results], models: Sequence[str]) -> list[Headline]:
    """A headline for each file that scores these two models, the most telling first."""
    found = []
    for results in (each for each in files if each.headline == "cider"):
        systems = [_system_of(model, results) for model in models]
        if len(systems) == 2 and systems[0] and systems[1]:
            found.append(_headline(results, systems[0], systems[1]))
    return sorted(filter(None, found), key=lambda each: _rank(each.results, each.slices[0]))


def any_headline(files: Sequence[Results]) -> Headline | None:
    """A headline from the first two systems of the first file that has two."""
    pairs = (each for each in files if each.headline == "cider" and len(each.systems) > 1)
    found = (_headline(each, *list(each.systems)[:2]) for each in pairs)
    return next(filter(None, found), None)


def _headline(results: Results, first: str, second: str) -> Headline | None:
    slices = [
        each
        for each in results.whole
        if any({gap.system, gap.minus} == {first, second} for gap in each.differences)
    ]
    slices.sort(key=lambda each: _rank(results, each))
    return Headline(results, first, second, slices) if slices else None


def _system_of(model: str, results: Results) -> str | None:
    """A checkpoint is known by its weights, so that scores of earlier ones do not count."""
    named = parse_model(model)
    # Any other model would have to be loaded to tell, so it is known by its name.
    weights = None if named.prefix or named.source == UNTUNED else fingerprint_of(named)
    for system, (run, *more) in ((name, runs) for name, runs in results.systems.items() if runs):
        if not more and (run.hash == weights if weights else run.model == named.name):
            return system
    return None


def _is_real(results: Results) -> bool:
    """Only VizWiz's photos have a difficulty, whatever their folder is called."""
    return any(each.group in DIFFICULTIES for each in results.slices)


def _rank(results: Results, scored: Slice) -> tuple[bool, int, int]:
    noise, is_real = scored.noise, _is_real(results)
    kind, order = noise.kind if noise else None, _OF_REAL_PHOTOS if is_real else list(_CONDITIONS)
    is_telling = kind in order and not (noise and noise.severity is not None)
    return not is_real, order.index(kind) if is_telling else len(order), -scored.photos


def _condition(scored: Slice) -> str:
    if (noise := scored.noise) is None:
        return _CONDITIONS[None]
    named = _CONDITIONS.get(
        noise.kind, f"with the noise “{NOISE_LABELS.get(noise.kind, noise.kind)}”"
    )
    return named if noise.severity is None else f"{named} at severity {noise.severity:g}"


def _in_words(gap: Estimate) -> str:
    side = "above" if gap.value >= 0 else "below"
    return f"{abs(gap.value):.1f} {side} ({gap.low:+z.1f} to {gap.high:+z.1f})"
