"""A paragraph for a paper's methods section, which says only what holds for this study."""

from collections.abc import Iterator, Mapping, Sequence

from qacap.study.design import CLEAN
from qacap.study.protocol import Group, Question
from qacap.study.report.participation import Participation
from qacap.study.report.wording import RATERS, counted, listed, noise_name
from qacap.study.snapshot import Records
from qacap.study.statistics.jackknife import FEWEST_PHOTOS, FEWEST_RATERS
from qacap.study.statistics.measures import TOTAL, Measure

_Groups = Mapping[Group, Participation]
_ANSWERS = {
    "preference": "A, B, equally good or both bad",
    "yes_no": "yes or no",
    "correction": "by editing the caption",
}


def methods_paragraph(records: Records, groups: _Groups, measures: Sequence[Measure]) -> str:
    sentences = list(_design(records))
    if records.ratings:
        sentences += [*_raters(records, groups), *_analysis(records, measures)]
    return " ".join([*sentences, "[Add how raters were recruited and paid, and ethics approval.]"])


def _design(records: Records) -> Iterator[str]:
    study, names = records.study, [system.name for system in records.systems]
    yield (
        f"We compared {counted(len(names), 'captioning system')} ({listed(names)}) on "
        f"{counted(len(records.photos), 'photo')} in a blinded rating study, run with qacap "
        f"{study.qacap_version} (study fingerprint {study.fingerprint[:12]})."
    )
    yield from _noise(records)
    pairs = study.protocol.compares_pairs
    yield (
        "Each item was "
        f"{'a pair of captions, with their order balanced' if pairs else 'one caption'}. "
        "System names were hidden, and case and punctuation were made uniform."
    )
    if with_context := sum(bool(photo.context) for photo in records.photos):
        yield f"For {counted(with_context, 'photo')}, raters also read the text of its page."


def _noise(records: Records) -> Iterator[str]:
    conditions = list(dict.fromkeys(view.condition for view in records.views))
    if conditions == [CLEAN]:
        return
    settings = records.study.settings
    severity = (
        "drawn for each photo" if settings.severity is None else f"{settings.severity:g} of 1"
    )
    yield (
        f"The study had {counted(len(conditions), 'noise condition')} "
        f"({listed(map(noise_name, conditions))}; severity {severity}, seed {settings.seed})."
    )
    if len(conditions) > 1:
        yield "No rater met a photo under more than one."
        texts = {(each.view.photo.id, each.system, each.text) for each in records.captions}
        # As when a table of captions names no noise.
        if len(texts) * len(conditions) == len(records.captions):
            yield "The captions were the same in every condition."


def _raters(records: Records, groups: _Groups) -> Iterator[str]:
    protocol, quota = records.study.protocol, records.study.settings.raters_per_item
    yield f"Each item was to be judged by {counted(quota, 'rater')}" + (
        " of each group, and the groups were analysed apart." if len(groups) > 1 else "."
    )
    for group, each in groups.items():
        questions = [one for one in protocol.questions_for(group) if one.kind != "comment"]
        asked = f", answering {listed(map(_describe, questions))}" if questions else ""
        yield (
            f"{RATERS[group].capitalize()}s (n = {each.raters:,}, by their own report) "
            f"{'saw' if group == 'sighted' else 'were not shown'} the photo and gave "
            f"{counted(each.judgements, 'judgement')}{asked}. "
            f"Of {counted(each.items_asked, 'item')}, {each.items_at_quota:,} reached the quota."
        )
    if records.skips:
        yield f"We left out {counted(len(records.skips), 'skip')}."
    if protocol.checks:
        flagged = sum(each.flagged for each in groups.values())
        yield f"The protocol had {counted(len(protocol.checks), 'attention check')}, and " + (
            f"{counted(flagged, 'rater')} failed at least one; their answers are included."
            if flagged
            else "no rater failed one."
        )


def _describe(question: Question) -> str:
    values = [option.value for option in question.options]
    answers = _ANSWERS.get(question.kind) or f"{min(values):g} to {max(values):g}"
    return f'"{question.text}" ({answers})'


def _analysis(records: Records, measures: Sequence[Measure]) -> Iterator[str]:
    if any(measure.kind == "preference" for measure in measures):
        yield (
            'Win rates and maximum-likelihood Bradley-Terry scores count "equally good" and '
            '"both bad" as half a win for each system.'
        )
        if ties := len(records.automatic_ties):
            yield (
                f"We scored {counted(ties, 'pair')} of identical captions as tied without a vote, "
                "weighting each by the mean number of votes on the two systems' other pairs."
            )
    yield from (f"A caption's total is {each.text}." for each in measures if each.id == TOTAL)
    if levels := dict.fromkeys(measure.level for measure in measures):
        yield (
            "We give 95% intervals from a two-way cluster jackknife over photos and raters "
            "(Cameron, Gelbach and Miller 2011; MacKinnon, Nielsen and Webb 2024) with "
            "Satterthwaite's degrees of freedom, in Wilson's form for rates and means and on "
            "Fisher's scale for alpha. They are not adjusted for multiple comparisons, and are "
            f"omitted for figures that rest on fewer than {FEWEST_PHOTOS} photos or "
            f"{FEWEST_RATERS} raters, or on answers that hardly vary. Agreement is Krippendorff's "
            f"alpha ({listed(levels)})."
        )
