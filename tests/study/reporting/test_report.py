import json
import os
import shutil
from collections import defaultdict
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from click.testing import CliRunner

from qacap.caption import Caption
from qacap.cli import main
from qacap.metrics.scores import References
from qacap.study.reporting.sections import as_text
from qacap.study.reporting.study_report import build_report
from qacap.study.snapshot import RaterAnswer, read_records
from qacap.study.statistics.correlations import own_scores
from qacap.study.statistics.measure_results import Tally
from tests.support.simulated_study import (
    NAME,
    Person,
    Response,
    freeze_study,
    simulate_study,
    store,
)

PEOPLE = [Person(name) for name in ("ann", "bo", "cy")]
DIFFERENT = {"new": Caption("A red cup.", 0.9), "old": Caption("A dog.", 0.2)}
IDENTICAL = {"new": Caption("A cat."), "old": Caption("a cat")}


@pytest.fixture
def report_of(database):
    def _report_of(records, responses):
        store(database, records.study, responses)
        return build_report(read_records(database, NAME))

    return _report_of


def vote(item, person, choice, swapped=False):
    question = "preference" if person.group == "sighted" else "usefulness"
    return Response(item, person, [RaterAnswer(question, None, choice)], swapped)


def rate(item, person, **values):
    return Response(
        item, person, [RaterAnswer(name, item.a, value) for name, value in values.items()]
    )


def results(report, question=0, group="sighted"):
    return report.questions[question].groups[group]


def test_ties_and_both_bad_count_half_and_skips_not_at_all(database, report_of):
    records = freeze_study(database, "pairwise", [DIFFERENT] * 10)
    choices = ["a"] * 5 + ["b", "b", "tie", "tie", "both_bad"]
    votes = [
        vote(item, person, choice)
        for item, choice in zip(records.items, choices, strict=True)
        for person in PEOPLE
    ]
    skip = Response(records.items[0], Person("di"), skip_reason="Too dark")
    report = report_of(records, [*votes, skip])
    found = results(report).everyone
    assert {name: each.value for name, each in found.systems.items()} == {"new": 0.65, "old": 0.35}
    assert found.comparisons[0].tally == Tally(15, 6, 6, 3, identical_items=0)
    assert found.comparisons[0].outlook.state == "open"
    assert found.agreement.alpha.value == 1
    assert found.prediction["confidence"].figure.value == pytest.approx(5 / 7)
    assert (report.judgements, report.skip_reasons) == (30, {"Too dark": 1})


@pytest.mark.parametrize(("items_rated", "raters"), [(12, 3), (12, 1), (2, 1)])
def test_identical_captions_keep_their_share_however_far_the_study_has_got(
    database, report_of, items_rated, raters
):
    records = freeze_study(database, "pairwise", [DIFFERENT] * 12 + [IDENTICAL] * 4)
    votes = [
        vote(item, who, "a") for item in records.items[:items_rated] for who in PEOPLE[:raters]
    ]
    report = report_of(records, votes)
    found = results(report).everyone
    assert found.systems["new"].value == pytest.approx((12 + 4 / 2) / 16)
    assert (found.comparisons[0].tally.identical_items, report.automatic_ties) == (4, 4)
    assert (found.raters, found.answers) == (raters, len(votes))
    assert "4 pairs of identical captions" in report.methods


def test_two_systems_that_always_agree_are_tied(database, report_of):
    records = freeze_study(database, "pairwise", [IDENTICAL | {"other": Caption("A hat.")}] * 3)
    votes = [vote(item, PEOPLE[0], "tie") for item in records.items if not item.identical]
    twins = results(report_of(records, votes)).everyone.comparisons[0]
    assert (twins.rival, twins.answers, twins.figure.value) == ("old", 0, 0.5)


def test_raters_who_always_pick_the_first_caption_show_as_bias_not_as_a_winner(database, report_of):
    records = freeze_study(database, "pairwise", [DIFFERENT] * 20)
    report = report_of(
        records,
        [
            vote(item, person, "b" if swapped else "a", swapped)
            for item in records.items
            for place, person in enumerate(PEOPLE)
            for swapped in [(item.id + place) % 2 == 0]
        ],
    )
    found = results(report).everyone
    assert (found.first_shown_wins.figure.value, found.systems["new"].value) == (1, 0.5)
    assert "Position matters" in as_text(report)


def test_flagged_raters_are_shown_both_in_and_out(database, report_of):
    records = freeze_study(database, "pairwise", [DIFFERENT] * 30)
    choices = dict.fromkeys(PEOPLE, "a") | {Person("careless", flagged=True): "b"}
    report = report_of(records, [vote(i, *each) for i in records.items for each in choices.items()])
    found = results(report)
    assert found.everyone.systems["new"].value == 0.75
    assert found.without_flagged.systems["new"].value == 1
    assert found.without_flagged.bradley_terry.fit == "separated"
    text = " ".join(as_text(report).split())
    assert "Leaving out flagged sighted raters changes 1 conclusion." in text
    assert "no finite scores fit" in text
    assert "1 rater failed at least one; their answers are included" in report.methods


def test_rater_groups_and_noises_are_kept_apart(database, report_of):
    records = freeze_study(database, "no-sight", [DIFFERENT] * 2, ["none", "dark"])
    marks = {("sighted", "none"): 5, ("sighted", "dark"): 3, ("screen_reader", "none"): 1}
    report = report_of(
        records,
        [
            rate(item, Person(f"{group} {condition}", group), overall=mark)
            for (group, condition), mark in marks.items()
            for item in records.items
            if item.view.condition == condition
        ],
    )
    means = {
        (group, condition): each.systems["new"].value
        for group, found in report.questions[0].groups.items()
        for condition, each in found.by_noise.items()
    }
    assert means == marks
    assert results(report).everyone.systems["new"].value == 4
    assert results(report).everyone.agreement.level == "ordinal"


def test_harm_is_a_rate_and_low_confidence_predicts_it(database, report_of):
    records = freeze_study(database, "harm", [DIFFERENT] * 20)
    report = report_of(
        records,
        [
            rate(item, person, harm=float(item.a.system == "old" and item.view.id % 2))
            for item in records.items
            for person in PEOPLE
        ],
    )
    found = results(report).everyone
    assert [each.value for each in found.systems.values()] == [0, 0.5]
    assert found.systems["new"].high > 0.1
    assert found.prediction["confidence"].figure.value == pytest.approx(5 / 6)
    assert "new is lower" in as_text(report)


def test_a_correction_counts_as_an_edit_only_if_a_word_changed(database, report_of):
    records = freeze_study(database, "correction", [{"a": Caption("Take 5 mg."), "b": Caption("")}])
    texts = ["Take 5 mg.", "take 5 MG", "Take .5 mg."]
    edits = [
        rate(records.items[0], person, corrected_caption=text)
        for person, text in zip(PEOPLE, texts, strict=True)
    ]
    assert results(report_of(records, edits)).everyone.systems["a"].value == pytest.approx(1 / 3)


def test_a_rater_who_meets_one_wording_twice_does_not_agree_with_themselves(database, report_of):
    records = freeze_study(database, "harm", [IDENTICAL] * 4)
    answers = [rate(item, PEOPLE[0], harm=item.view.id % 2) for item in records.items]
    assert results(report_of(records, answers)).everyone.agreement.items == 0


def test_cider_is_that_of_qacap_score_and_unknown_without_references(database):
    references = [["A red cup on a table.", "A cup."], [], ["A dog runs.", "A brown dog."]]
    captions = freeze_study(database, "harm", [DIFFERENT] * 3, references=references).captions
    new, old = own_scores(captions)["cider"].reshape(3, 2).T
    scorer = References(references[::2])
    assert new[::2] == pytest.approx(scorer.measure(["A red cup."] * 2).cider_of_each)
    assert old[::2] == pytest.approx(scorer.measure(["A dog."] * 2).cider_of_each)
    assert np.isnan([new[1], old[1]]).all()


def test_thumbs_real_ratings_give_its_own_totals(real_data, database, report_of):
    def read(name):
        return map(json.loads, (real_data / "ratings" / name).read_text().splitlines())

    rows = defaultdict(dict)
    for row in read("thumb_mscoco.jsonl"):
        rows[row["seg_id"]][row["SYS"]] = row
    references = {row["seg_id"]: row["refs"] for row in read("thumb_references.jsonl")}
    captions = [{name: Caption(row["hyp"]) for name, row in each.items()} for each in rows.values()]
    records = freeze_study(
        database, "thumb", captions, references=[references[key] for key in rows]
    )
    photos = dict(zip((photo.id for photo in records.photos), rows.values(), strict=True))
    parts = {"precision": "P", "recall": "R", "fluency": "Fl", "conciseness": "Con"}
    parts["inclusive_language"] = "Inc"
    answers = [
        rate(item, PEOPLE[0], **{name: row[key] for name, key in parts.items()})
        for item in records.items
        for row in [photos[item.view.photo.id][item.a.system]]
    ]
    total = results(report_of(records, answers)).everyone
    assert len(total.systems) == 5
    for system, mean in total.systems.items():
        expected = np.mean([each[system]["human_score"] for each in rows.values()])
        # THumB does not say who gave each rating, so there can be no interval over raters.
        assert (mean.value, mean.low) == (pytest.approx(expected, abs=0.001), None)
    assert total.prediction["cider"].figure.value > 0.55


def run_report(database, *options):
    arguments = ["study", "report", *options, "--db", str(database.path)]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize("protocol", ["pairwise", "thumb"])
def test_the_text_shows_the_figures_of_the_json(database, protocol):
    simulate_study(database, protocol, judgements=600, raters=12)
    report = json.loads(run_report(database, NAME, "--json").stdout)
    text = run_report(database, NAME).stdout
    assert (report["format_version"], report["judgements"], report["raters"]) == (1, 600, 12)
    found = report["questions"][0]["groups"]["sighted"]["everyone"]
    assert found["systems"]["large"]["value"] > found["systems"]["small"]["high"]
    style = ".1%" if protocol == "pairwise" else ".2f"
    for figure in found["systems"].values():
        assert "{:{0}} ({:{0}} to {:{0}})".replace("{0}", style).format(*figure.values()) in text


@pytest.mark.parametrize("responses", [0, 1, 2], ids=["nothing", "a skip", "one vote"])
def test_a_study_that_has_hardly_begun_claims_nothing(database, responses):
    records = freeze_study(database, "pairwise", [DIFFERENT, IDENTICAL])
    skip = Response(records.items[0], PEOPLE[0], skip_reason="\x1b[2Jnope")
    store(database, records.study, [skip, vote(records.items[0], PEOPLE[1], "a")][:responses])
    text = run_report(database, NAME).stdout
    assert ["Nobody has rated", "\n[2Jnope", "too few data to tell"][responses] in text
    assert json.loads(run_report(database, NAME, "--json").stdout)["raters"] == responses


def test_an_unknown_study_is_refused_with_the_known_names(database):
    freeze_study(database, "harm", [DIFFERENT])
    result = run_report(database, "typo")
    assert result.exit_code == 1
    assert NAME in result.stderr


def test_choices_and_marked_words_get_rates_and_the_krippendorff_packages_alpha(
    database, report_of
):
    records = freeze_study(database, "failures", [{"new": Caption("A red cup.")}] * 3)
    given = {
        "outcome": [["right"] * 3, ["wrong", "wrong", "partly_right"], ["wrong", "right", "wrong"]],
        "failures": [["none"] * 3, ["invented vague", "invented", "vague"], ["invented"] * 3],
        "wrong_words": [["none"] * 3, ["2 3", "3", "3"], ["2", "none", "2"]],
    }
    report = report_of(
        records,
        [
            rate(item, person, **{name: values[row][column] for name, values in given.items()})
            for row, item in enumerate(records.items)
            for column, person in enumerate(PEOPLE)
        ],
    )
    found = {each.measure.id: each.groups["sighted"].everyone for each in report.questions}
    rates = {"outcome.wrong": 4 / 9, "failures.invented": 5 / 9, "wrong_words": 6 / 27}
    assert {name: found[name].systems["new"].value for name in rates} == pytest.approx(rates)
    by_unit = {
        "outcome": [[1, 1, 1], [3, 3, 2], [3, 1, 3]],
        "failures.invented": [["invented" in each for each in row] for row in given["failures"]],
        "wrong_words": [[w in each for each in row] for row in given["wrong_words"] for w in "123"],
    }
    for name, units in by_unit.items():
        alpha = krippendorff.alpha(np.array(units, float).T, level_of_measurement="nominal")
        assert found[name].agreement.alpha.value == pytest.approx(alpha)
    assert 'raters most often chose "Names something that is not there"' in as_text(report)


@pytest.mark.parametrize("protocol", ["no-sight", "thumb"])
def test_the_methods_say_only_what_follows_from_the_protocol_and_the_data(
    database, report_of, protocol
):
    records = freeze_study(database, protocol, [{"new": Caption("A cup.")}] * 3)
    assert "no judgements" in build_report(records).methods
    question = records.study.protocol.questions[0].id
    methods = report_of(records, [rate(records.items[0], PEOPLE[0], **{question: 3})]).methods
    assert ("saw the photo" in methods) == (protocol == "thumb")
    for true in (
        "We evaluated 1",
        "cover 1 of these",
        "1 did not reach every check",
        "not been closed",
    ):
        assert true in methods
    for untrue in ("compared", "jackknife", "alpha", "Bradley", "pair", "noise", "were given"):
        assert untrue not in methods


def test_a_database_that_cannot_be_written_is_reported_on_and_left_as_it_is(tmp_path, monkeypatch):
    folder = tmp_path / "archive"
    folder.mkdir()
    released = Path(__file__).parents[2] / "released" / "0.1.0" / "judgements.db"
    file = Path(shutil.copy(released, folder))
    folder.chmod(0o555)
    # Root may write anywhere.
    monkeypatch.setattr(os, "access", lambda _, mode, **__: not mode & os.W_OK)
    for command in (["report"], ["raters"], ["export", "--output", str(tmp_path / "out.csv")]):
        result = CliRunner().invoke(main, ["study", *command, "pilot", "--db", str(file)])
        assert result.exit_code == 0, result.output
    folder.chmod(0o755)
    assert [each.read_bytes() for each in folder.iterdir()] == [released.read_bytes()]
