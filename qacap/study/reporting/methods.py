"""A paragraph for a paper's methods section, which says only what holds for this study."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from qacap.study.design import CLEAN, NO_ANSWER
from qacap.study.management.participation import Participation, omitted_work
from qacap.study.protocol import Group, Question
from qacap.study.snapshot import OMISSIONS, Records
from qacap.study.statistics.jackknife import FEWEST_PHOTOS, FEWEST_RATERS
from qacap.study.statistics.measure_results import MeasureResults
from qacap.study.statistics.measures import TOTAL, Measure
from qacap.study.wording import RATERS, counted, listed, noise_name

_Groups = Mapping[Group, Participation]
_Analysed = Sequence[tuple[Measure, MeasureResults]]
_ANSWERS = {
    "preference": "A, B, equally good or both bad",
    "yes_no": "yes or no",
    "correction": "by editing the text",
    "wrong_words": "by marking words",
}


def methods_paragraph(records: Records, groups: _Groups, analysed: _Analysed) -> str:
    if records.simulated:
        return f"{records.simulated} So there is no methods paragraph to publish."
    if not records.ratings:
        return "There is no methods paragraph yet, because the report has no judgements to use."
    sentences = [
        *_design(records),
        *_materials(records),
        *_raters(records, groups),
        *_omissions(records),
        *_checks(records),
        *_analysis(records, analysed),
        *_judges(records),
        "[Add how raters were recruited and paid, and ethics approval.]",
    ]
    if records.study.state != "closed":
        sentences.append("[The study has not been closed, so these numbers may still change.]")
    return " ".join(sentences)


def _design(records: Records) -> Iterator[str]:
    study, names = records.study, [system.name for system in records.systems]
    noun = study.protocol.noun
    kind = "question-answering" if study.protocol.rates_answers else "captioning"
    yield (
        f"We {'compared' if len(names) > 1 else 'evaluated'} "
        f"{counted(len(names), f'{kind} system')} ({listed(names)}) on "
        f"{counted(len(records.photos), 'photo')} in a blinded rating study, run with qacap "
        f"{study.qacap_version} (study fingerprint {study.fingerprint[:12]})."
    )
    if (rated := len({each.item.view.photo.id for each in records.ratings})) < len(records.photos):
        yield f"The judgements cover {rated:,} of these photos."
    yield from _noise(records)
    pair = f"a pair of {noun}s, in an order balanced over items and raters"
    yield f"Each item was {pair if study.protocol.compares_pairs else f'one {noun}'}."
    yield "System names were hidden, and case and punctuation were made uniform."
    if changes := [each.detail for each in records.changes if each.detail]:
        yield f"After the study was created, we {listed(changes)}."


def _materials(records: Records) -> Iterator[str]:
    protocol = records.study.protocol
    photos = {each.item.view.photo.id: each.item.view.photo for each in records.ratings}.values()
    for what, count in {
        "the text of its page": sum(bool(each.context) for each in photos),
        "the user's question": sum(bool(each.question) for each in photos),
        "the right answer": sum(bool(each.right_answer) for each in photos),
        "people's commonest answer": protocol.rates_answers
        * sum(bool(p.references) for p in photos),
    }.items():
        if count:
            yield f"For {counted(count, 'photo')}, raters were given {what}."
    for system, count in Counter(each.system for each in records.captions).items():
        if missing := len(records.views) - count:
            cases = counted(missing, "case")
            yield f"We had no {protocol.noun} by {system} in {cases}, so none was rated."
    if empty := sum(each.shown == NO_ANSWER for each in records.captions):
        said = "could not tell" if protocol.rates_answers else "gave no answer"
        yield (
            f"In {empty:,} of {counted(len(records.captions), 'case')} a system "
            f"{said}, and the item said so."
        )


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


def _raters(records: Records, groups: _Groups) -> Iterator[str]:
    protocol, quota = records.study.protocol, records.study.settings.raters_per_item
    yield f"Each item was to be judged by {counted(quota, 'rater')}" + (
        " of each group, and the groups were analysed apart." if len(groups) > 1 else "."
    )
    for group, each in groups.items():
        questions = [one for one in protocol.questions_for(group) if one.kind != "comment"]
        asked = f", answering {listed(map(_describe, questions))}" if questions else ""
        saw_photo = group == "sighted" and protocol.shows_photo
        yield (
            f"{RATERS[group].capitalize()}s (n = {each.raters:,}, by their own report) "
            f"{'saw' if saw_photo else 'were not shown'} the photo and gave "
            f"{counted(each.judgements, 'judgement')}{asked if each.judgements else ''}. "
            f"Of {counted(each.items_asked, 'item')}, {each.items_at_quota:,} reached the quota."
        )


def _omissions(records: Records) -> Iterator[str]:
    if records.skips:
        yield f"We left out {counted(len(records.skips), 'skip')}."
    if omitted := [
        f"{counted(each.judgements, 'judgement')} by {counted(each.raters, 'rater')} "
        f"({OMISSIONS[reason]})"
        for reason, each in omitted_work(records).items()
    ]:
        yield f"These counts exclude {listed(omitted)}."
    if records.erased_raters:
        yield f"We erased all the data of {counted(records.erased_raters, 'further rater')}."


def _checks(records: Records) -> Iterator[str]:
    if not (checks := len(records.study.protocol.checks)):
        return
    active = {each.rater.id for each in records.ratings} | {each.rater.id for each in records.skips}
    raters = [each for each in records.raters if each.id in active]
    flagged = sum(each.flagged for each in raters)
    yield f"The protocol had {counted(checks, 'attention check')}, and " + (
        f"{counted(flagged, 'rater')} failed at least one; their answers are included unless "
        "stated, but filled no quota."
        if flagged
        else "none of these raters failed one."
    )
    if unchecked := sum(each.checks_passed + each.checks_failed < checks for each in raters):
        yield f"Of these raters, {unchecked:,} did not reach every check."


def _describe(question: Question) -> str:
    if question.choices:
        how_many = "one" if question.kind == "single_choice" else "any"
        return f'"{question.text}" ({how_many} of {len(question.choices)} choices)'
    values = [option.value for option in question.options]
    answers = _ANSWERS.get(question.kind) or f"{min(values):g} to {max(values):g}"
    return f'"{question.text}" ({answers})'


def _analysis(records: Records, analysed: _Analysed) -> Iterator[str]:
    if rankings := [each.bradley_terry for _, each in analysed if each.bradley_terry]:
        scores = " and Bradley-Terry scores" if any(each.scores for each in rankings) else ""
        yield f'Win rates{scores} count "equally good" and "both bad" as half a win each.'
        if any(each.fit == "separated" for each in rankings):
            yield "Where a system never lost, the scores have one tie added to each pair."
        if ties := len(records.automatic_ties):
            yield (
                f"We scored {counted(ties, 'pair')} of identical {records.study.protocol.noun}s as "
                "tied without a vote, weighting each by the mean number of votes on the two "
                "systems' other pairs."
            )
    measures = dict.fromkeys(measure for measure, _ in analysed)
    yield from (f"A caption's total is {each.text}." for each in measures if each.id == TOTAL)
    if any(figure.low is not None for _, each in analysed for figure in each.systems.values()):
        yield (
            "We give 95% intervals from a two-way cluster jackknife over photos and raters "
            "(Cameron, Gelbach and Miller 2011; MacKinnon, Nielsen and Webb 2024) with "
            "Satterthwaite's degrees of freedom, in Wilson's form for rates and means and on "
            "Fisher's scale for alpha. They are not adjusted for multiple comparisons, and are "
            f"omitted for figures that rest on fewer than {FEWEST_PHOTOS} photos or "
            f"{FEWEST_RATERS} raters, or on answers that hardly vary."
        )
    elif analysed:
        yield "The data are too few for intervals."
    if levels := dict.fromkeys(one.level for one, each in analysed if each.agreement.alpha):
        yield f"Agreement is Krippendorff's alpha ({listed(levels)})."


def _judges(records: Records) -> Iterator[str]:
    for judge in records.judges:
        items = counted(len({each.item.id for each in judge.ratings}), "item")
        orders = ", each pair in both orders" if records.study.protocol.compares_pairs else ""
        yield f"The model {judge.name} answered the same questions on {items}{orders}."
    if records.judges:
        yield (
            "Model-labelled answers were not pooled with people's. Corrected figures are by "
            "prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic 2023)."
        )
