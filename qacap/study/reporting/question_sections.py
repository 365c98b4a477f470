"""How the systems did on each question, in words, tables and charts."""

from collections.abc import Iterator, Mapping, Sequence

from qacap.metrics.intervals import Estimate
from qacap.plots import Plot, Series
from qacap.study.design import CLEAN
from qacap.study.protocol import NONE, Group
from qacap.study.reporting.blocks import Block, Section, cell, group_name, panels
from qacap.study.reporting.study_report import QuestionResults
from qacap.study.statistics.marks import Marks
from qacap.study.statistics.measure_results import POWER, MeasureResults, SystemComparison
from qacap.study.statistics.measures import Measure
from qacap.study.wording import counted, listed, noise_name
from qacap.tables import Table

NOUNS = {
    "preference": "win rate",
    "scale": "mean",
    "yes_no": "yes rate",
    "correction": "edit rate",
    "choice": "rate",
    "wrong_words": "marked-word rate",
}
_MARKED_CAPTIONS_SHOWN = 50
FITS = {
    "separated": "some systems never lost to the others, so no finite scores fit. These have one "
    "tie added to each pair, and no intervals.",
    "disconnected": "no chain of votes links all the systems, so they have no common scale.",
}


def question_section(question: QuestionResults, noun: str) -> Section:
    measure = question.measure
    blocks = [_systems(question)]
    if measure.kind == "preference":
        blocks.append(_bradley_terry(question))
    if any(results.comparisons for _, results in panels(question)):
        blocks.append(_head_to_head(question))
    blocks += [
        _by_noise(measure, group, results.by_noise)
        for group, results in question.groups.items()
        if results.by_noise
    ]
    for group, results in question.groups.items():
        if results.marks and results.marks.captions:
            blocks += [
                _marked_captions(group, results.marks, noun),
                _commonest_marks(group, results.marks, noun),
            ]
    scale = " From {:g} to {:g}.".format(*measure.bounds) if measure.kind == "scale" else ""
    text = measure.text if measure.text.endswith(("?", ".")) else f"{measure.text}."
    return Section(measure.title, text + scale, blocks)


def sample_sizes(question: QuestionResults) -> str:
    return " ".join(
        f"{title}: {counted(each.answers, _unit_of(question.measure))} by "
        f"{counted(each.raters, 'rater')} on {counted(each.photos, 'photo')}."
        for title, each in panels(question)
    )


def _unit_of(measure: Measure) -> str:
    return "word judgement" if measure.kind == "wrong_words" else "answer"


def style_of(measure: Measure) -> str:
    return ".2f" if measure.kind == "scale" else ".1%"


def _systems(question: QuestionResults) -> Block:
    measure, shown = question.measure, dict(panels(question))
    noun, style = NOUNS[measure.kind], style_of(measure)
    series = {title: results.systems for title, results in shown.items()}
    table = grid(f"{noun.capitalize()}s", "System", series, style)
    findings = [
        f"for {group_name(group)}, {_best(results.everyone.systems, noun, style, measure)}"
        + ("" if _clear_leader(results.everyone, measure) else ", but no system is clearly ahead")
        for group, results in question.groups.items()
    ]
    return Block(_sentence(findings), table, plot_of(measure, series), [sample_sizes(question)])


def _bradley_terry(question: QuestionResults) -> Block:
    rankings = {title: each.bradley_terry for title, each in panels(question) if each.bradley_terry}
    series = {title: ranking.scores for title, ranking in rankings.items()}
    findings = [
        f"for {group_name(group)}, "
        + (
            _best(ranking.scores, "score", "+.2f", question.measure)
            if (ranking := results.everyone.bradley_terry) and ranking.scores
            else "there are no scores"
        )
        for group, results in question.groups.items()
    ]
    # Two systems' scores say no more than their win rates.
    worth_a_chart = max(map(len, series.values())) > 2
    return Block(
        _sentence(findings),
        grid("Bradley-Terry scores", "System", series, "+.2f"),
        Plot.around_zero("Bradley-Terry score (log-odds)", series) if worth_a_chart else None,
        [f"{title}: {FITS[each.fit]}" for title, each in rankings.items() if each.fit in FITS],
    )


def _head_to_head(question: QuestionResults) -> Block:
    measure = question.measure
    voted = measure.kind == "preference"
    noun, style = ("vote", ".1%") if voted else (_unit_of(measure), f"+{style_of(measure)}")
    counts = ["Won", "Lost", "Tie", "Both bad", "Identical"] if voted else [f"{noun.capitalize()}s"]
    figure = "Win rate of the first" if voted else "First less second"
    rows = [
        [
            f"{each.system} vs {each.rival}",
            title,
            *(f"{n:,}" for n in (vars(each.tally).values() if each.tally else [each.answers])),
            cell(each.figure, style),
            _conclusion(each, measure, noun),
        ]
        for title, results in panels(question)
        for each in results.comparisons
    ]
    findings = [
        f"for {group_name(group)}, {_settled(results.everyone, measure, noun)}"
        for group, results in question.groups.items()
        if results.everyone.comparisons
    ]
    notes = [
        f"Leaving out flagged {group_name(group)} changes "
        f"{counted(changed, 'conclusion') if changed else 'no conclusion'}."
        for group, each in question.groups.items()
        if each.without_flagged
        for changed in [len(_states(each.everyone) - _states(each.without_flagged))]
    ]
    if any(one.outlook.more for _, results in panels(question) for one in results.comparisons):
        notes.append(
            f"Further {noun}s give {POWER:.0%} power if the gap seen is the true one, and if they "
            "come from new photos and new raters in the same proportions. Fix the number before "
            "you go on: stopping as soon as a comparison is settled finds gaps that are not there."
        )
    table = Table("Head to head", ["Pair", "Raters", *counts, figure, "Conclusion"], rows)
    return Block(_sentence(findings), table, notes=notes)


def _by_noise(measure: Measure, group: Group, by_noise: Mapping[str, MeasureResults]) -> Block:
    noun = NOUNS[measure.kind]
    series: Series = {}
    leaders: dict[str, list[str]] = {}
    for condition, results in by_noise.items():
        for system, figure in results.systems.items():
            series.setdefault(system, {})[noise_name(condition)] = figure
        leader = _clear_leader(results, measure) or "no system"
        leaders.setdefault(leader, []).append(noise_name(condition))
    table = grid(
        f"{noun.capitalize()}s by noise, for {group_name(group)}",
        "Noise",
        series,
        style_of(measure),
    )
    end = "lowest" if measure.lower_is_better else "highest"
    findings = [f"with {listed(where)}, {who} is clearly {end}" for who, where in leaders.items()]
    return Block(_sentence(findings), table, plot_of(measure, series))


def _marked_captions(group: Group, marks: Marks, noun: str) -> Block:
    shown = marks.captions[:_MARKED_CAPTIONS_SHOWN]
    was_asked = any(each.question for each in shown)
    rows = [
        [
            each.photo if each.condition == CLEAN else f"{each.photo} ({each.condition})",
            each.system,
            f"{each.raters:,}",
            *[each.question] * was_asked,
            " ".join(
                f"[{word} \N{MULTIPLICATION SIGN}{n}]" if n else word for word, n in each.words
            ),
        ]
        for each in shown
    ]
    finding = (
        f"Raters marked words in {counted(len(marks.captions), noun)}. A marked word is in "
        f"brackets with how many raters marked it, and the worst {noun} comes first."
    )
    if len(shown) < len(marks.captions):
        finding += f" These are the worst {len(shown)}, and the report's JSON has them all."
    header = ["Photo", "System", "Raters", *["Question"] * was_asked, noun.capitalize()]
    return Block(finding, Table(f"What {group_name(group)} marked", header, rows), is_prose=True)


def _commonest_marks(group: Group, marks: Marks, noun: str) -> Block:
    rows = [
        [system, each.word, f"{each.marks:,}", f"{each.captions:,}"]
        for system, words in marks.commonest.items()
        for each in words
    ]
    clauses = [f'"{words[0].word}" for {name}' for name, words in marks.commonest.items()]
    caption = f"The words that {group_name(group)} marked most"
    return Block(
        f"The most marked word is {listed(clauses)}.",
        Table(caption, ["System", "Word", "Marks", f"{noun.capitalize()}s"], rows),
    )


def grid(caption: str, corner: str, series: Series, style: str) -> Table:
    names = dict.fromkeys(name for figures in series.values() for name in figures)
    rows = [[name, *(cell(each.get(name), style) for each in series.values())] for name in names]
    return Table(caption, [corner, *series], rows)


def plot_of(measure: Measure, series: Series) -> Plot:
    even = 0.5 if measure.kind == "preference" else None
    return Plot(
        NOUNS[measure.kind].capitalize(), series, measure.kind != "scale", measure.bounds, even
    )


def _best(figures: Mapping[str, Estimate], noun: str, style: str, measure: Measure) -> str:
    extreme, word = (min, "lowest") if measure.lower_is_better else (max, "highest")
    top = extreme(figure.value for figure in figures.values())
    best = [name for name, figure in figures.items() if abs(figure.value - top) < 1e-9]
    if len(best) > 1:
        return f"{listed(best)} share the {word} {noun}, {top:{style.replace('.', 'z.')}}"
    return f"{best[0]} has the {word} {noun}, {cell(figures[best[0]], style)}"


def _winner(comparison: SystemComparison, measure: Measure) -> str | None:
    if comparison.outlook.state not in ("above", "below"):
        return None
    first_wins = (comparison.outlook.state == "below") == measure.lower_is_better
    return comparison.system if first_wins else comparison.rival


def _clear_leader(results: MeasureResults, measure: Measure) -> str | None:
    """The system, if any, that is settled as ahead of each of the others."""
    winners = [_winner(each, measure) for each in results.comparisons]
    rivals = len(results.systems) - 1
    return next((name for name in results.systems if winners.count(name) == rivals > 0), None)


def _conclusion(comparison: SystemComparison, measure: Measure, noun: str) -> str:
    if winner := _winner(comparison, measure):
        side = "lower" if measure.lower_is_better else "higher"
        return f"{winner} is {'preferred' if measure.kind == 'preference' else side}"
    if comparison.outlook.state == "level":
        limit = measure.negligible
        within = f"{limit:g}" if measure.kind == "scale" else f"{100 * limit:g} points"
        return f"level, within {within}"
    if comparison.outlook.more:
        return f"open, and needs about {_more(comparison.outlook.more, noun)}"
    return "too few data to tell"


def _settled(results: MeasureResults, measure: Measure, noun: str) -> str:
    if len(results.comparisons) == 1:
        (only,) = results.comparisons
        lead = {"unknown": "there are ", "level": "the two are ", "open": "the question is "}
        return lead.get(only.outlook.state, "") + _conclusion(only, measure, noun)
    needs = [each.outlook.more for each in results.comparisons]
    settled = f"the data settle {needs.count(0)} of {len(needs)} comparisons"
    if more := [need for need in needs if need]:
        return f"{settled}, and the nearest open one needs about {_more(min(more), noun)}"
    return settled


def _more(count: int, noun: str) -> str:
    """To two figures, which is as well as it is known."""
    return counted(int(float(f"{count:.2g}")), f"more {noun}")


def _states(results: MeasureResults) -> set[tuple[str, str, str]]:
    return {(each.system, each.rival, each.outlook.state) for each in results.comparisons}


def _sentence(clauses: list[str]) -> str:
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."


def choice_section(choices: Sequence[QuestionResults]) -> Section:
    """`choices` holds the results of each of one question's choices."""
    first = choices[0]
    title = first.measure.title.partition(":")[0]
    picked = [each for each in choices if was_picked(each)]
    introduction = f"{first.measure.text} {sample_sizes(first)}"
    if unpicked := [f'"{each.measure.label}"' for each in choices if not was_picked(each)]:
        introduction += f" Nobody chose {listed(unpicked)}."
    blocks = [*_rates(picked), *_differences(picked), *_choices_by_noise(picked)]
    return Section(title, introduction, blocks)


def was_picked(question: QuestionResults) -> bool:
    """False only for a choice that nobody made, which gets no row."""
    by_group = (_if_picked(each.everyone) for each in question.groups.values())
    return question.measure.kind != "choice" or any(by_group)


def _if_picked(results: MeasureResults) -> dict[str, Estimate]:
    return results.systems if any(each.value for each in results.systems.values()) else {}


def _rates(choices: Sequence[QuestionResults]) -> Iterator[Block]:
    by_panel: dict[str, Series] = {}
    for choice in choices:
        for title, results in panels(choice):
            for system, figure in _if_picked(results).items():
                by_panel.setdefault(title, {}).setdefault(system, {})[choice.measure.label] = figure
    none = {each.measure.label for each in choices if each.measure.id.endswith(f".{NONE}")}
    for title, series in by_panel.items():
        table = grid(f"How often each was chosen: {title.lower()}", "Choice", series, ".1%")
        yield Block(_commonest(series, none), table, Plot("Share of answers", series, True, (0, 1)))


def _commonest(series: Series, ignored: set[str]) -> str:
    sentences = []
    for system, figures in series.items():
        rates = {label: each.value for label, each in figures.items() if label not in ignored}
        top = max(rates.values(), default=0)
        labels = listed(f'"{label}"' for label, rate in rates.items() if rate == top)
        chose = f"most often chose {labels} ({top:.1%})" if top else "chose none of these"
        sentences.append(f"For {system}, raters {chose}.")
    return " ".join(sentences)


def _differences(choices: Sequence[QuestionResults]) -> Iterator[Block]:
    compared = [
        (choice.measure.label, title, each)
        for choice in choices
        for title, results in panels(choice)
        for each in results.comparisons
        if _if_picked(results)
    ]
    if not compared:
        return
    rows = [
        [label, f"{each.system} vs {each.rival}", title, cell(each.figure, "+.1%")]
        for label, title, each in compared
    ]
    clear = sum(each.outlook.state in ("above", "below") for *_, each in compared)
    finding = (
        f"The interval excludes zero in {clear} of {counted(len(rows), 'row')}. Among many rows, "
        "about one in twenty does so by chance."
        if any(each.outlook.state != "unknown" for *_, each in compared)
        else "There are too few data to tell the systems apart."
    )
    header = ["Choice", "Pair", "Raters", "First less second"]
    yield Block(finding, Table("Differences between systems", header, rows))


def _choices_by_noise(choices: Sequence[QuestionResults]) -> Iterator[Block]:
    for group in choices[0].groups:
        series: Series = {}
        for choice in choices:
            for condition, results in choice.groups[group].by_noise.items():
                row = f"{choice.measure.label}, with {noise_name(condition)}"
                for system, figure in _if_picked(results).items():
                    series.setdefault(system, {})[row] = figure
        if series:
            table = grid(f"Choices by noise, for {group_name(group)}", "Choice", series, ".1%")
            yield Block("Each rate is of the answers given under that noise.", table)
