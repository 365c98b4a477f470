import json
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pytest
from scipy import stats

from qacap import QacapError, study
from qacap.caption import Caption
from qacap.study.added_scores import read_scores
from qacap.study.creation.example import find_study_or_example
from qacap.study.snapshot import RaterAnswer, read_records
from qacap.study.statistics.correlations import own_scores
from tests.support.simulated_study import NAME, Person, Response, freeze_study, store

THUMB = Path(__file__).parents[3].parent / "shared/data/ratings"


def coefficients(found):
    return [found.pearson.value, found.spearman.value, found.kendall.value]


def by_scipy(first, second):
    tests = stats.pearsonr, stats.spearmanr, stats.kendalltau
    return pytest.approx([each(first, second).statistic for each in tests])


@pytest.fixture
def report(database, tmp_path):
    def _report(table=None):
        (file := tmp_path / "scores.csv").write_text(table or "")
        return study.report(NAME, scores=table and file, db=database.path)

    return _report


@pytest.fixture
def rated(database):
    """Each caption with its three answers on a scale."""
    draw = random.Random(0)
    photos = [{name: Caption(f"{name} {n}", draw.random()) for name in "xy"} for n in range(15)]
    records = freeze_study(database, "no-sight", photos)
    given = {
        item: [min(round(3 * item.a.confidence + 2 * draw.random()) + 1, 5) for _ in range(3)]
        for item in records.items
    }
    responses = [
        Response(item, Person(f"{rater}"), [RaterAnswer("overall", item.a, value)])
        for item, values in given.items()
        for rater, value in enumerate(values)
    ]
    store(database, records.study, responses)
    return {item.a: values for item, values in given.items()}


def test_scores_and_the_ceiling_are_scipys_correlations(rated, report):
    own = {caption: caption.id % 7 for caption in rated}
    rows = [f"{c.view.photo.file.upper()};{c.system.upper()};{n},5;note" for c, n in own.items()]
    whole = report("\n".join(["Image;System;My score;Remark", *rows]))
    found, means = whole.questions[0].groups["sighted"], [*map(fmean, rated.values())]
    assert whole.scores == ["confidence", "My score"]
    assert coefficients(found.scores["My score"]) == by_scipy([*own.values()], means)
    confidence = found.scores["confidence"]
    assert coefficients(confidence) == by_scipy([each.confidence for each in rated], means)
    assert 0 < confidence.pearson.low < confidence.pearson.value < confidence.pearson.high < 1
    pairs = [(one, (sum(three) - one) / 2) for three in rated.values() for one in three]
    assert coefficients(found.ceiling) == by_scipy(*zip(*pairs, strict=True))
    assert "between overall and confidence" in whole.as_text().replace("\n", " ")


@pytest.mark.usefixtures("rated")
@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("image,system,s\ncat.jpg,x,1", "on line 2, the study has no photo cat.jpg"),
        ("image,system,s\nphoto-1.jpg,z,1", "no system z. Its first caption is by the system x"),
        ("image,system,noise,s\nphoto-1.jpg,x,dark,1", "no noise dark"),
        ("image,caption,s\nphoto-1.jpg,A dog,1", "the captions differ"),
        ("image,s\nphoto-1.jpg,1", "needs a column named system or caption"),
        ("image,system,s\n", "a header, but no scores"),
        ('image,system,s\nphoto-1,x,"1,200"', r"line 2: 1,200 could be 1200 or 1\.200"),
        ("image;system;s;t\nphoto-1;x;1.200;0,5", r"line 2: 1\.200 could be 1200 or 1,200"),
        ("image;system;s;t;u\nphoto-1;x;1.200;0,5;0.5", r"1\.200 could be 1200"),
        ("image,system,s\nphoto-1.jpg,x,good", "no column of numbers"),
        ("image,system,s\nphoto-1.jpg,x,1\nphoto-1.jpg,x,2", "other scores on line 2"),
        ("image,system,s\nphoto-1,x,1\nphoto-2,x,2\nphoto-3,x,high", "line 4: the s is 'high'"),
    ],
)
def test_a_scores_file_that_does_not_fit_names_the_cause(report, table, cause):
    with pytest.raises(QacapError, match=cause):
        report(table)


def test_scores_are_read_as_saved_and_what_is_left_out_is_named(rated, tmp_path, caplog):
    caption = next(iter(rated))
    rows = [
        f"{name};{caption.system};1,250;12,5 %;1,8e-231;(3)"
        for name in (caption.view.photo.file, "cat")
    ]
    (file := tmp_path / "own.csv").write_text("\n".join(["image;system;a;b;bleu;c", *rows]))
    found = read_scores(file, list(rated))
    assert {name: each[0] for name, each in found.items()} == {
        "a": 1.25,
        "b": 0.125,
        "bleu": 1.8e-231,
    }
    assert "The column c is left out: '(3)' is not a number." in caplog.text
    assert "A row was not used: on line 3, the study has no photo cat." in caplog.text


def test_a_vote_is_set_against_the_gap_between_its_pairs_scores(database, report):
    photos = [
        {"x": Caption("A cat", n / 10), "y": Caption("A cat and a dog", 0.45)} for n in range(10)
    ]
    records = freeze_study(database, "pairwise", photos, references=[["A cat."]] * 10)
    assert own_scores(records.captions)["inventions"][:2].tolist() == [0, 1]
    votes = ["b", "b", "tie", "b", "b", "a", "both_bad", "a", "a", "a"]
    answers = [[RaterAnswer("preference", None, vote)] for vote in votes]
    store(database, records.study, map(Response, records.items, [Person("ann")] * 10, answers))
    found = report().questions[0].groups["sighted"].scores["confidence"]
    assert coefficients(found) == by_scipy(range(10), [0, 0, 0.5, 0, 0, 1, 0.5, 1, 1, 1])


def test_marked_words_come_worst_first_and_unpicked_choices_have_no_row(database, report):
    photos = [{"x": Caption("A red cup"), "y": Caption("A blue dog")}, {"y": Caption("The dog")}]
    records = freeze_study(database, "failures", photos)
    marks = {"A red cup.": ["2", "none"], "A blue dog.": ["2 3", "3"], "The dog.": ["2", "2"]}
    responses = [
        Response(
            item,
            Person(f"{rater}"),
            [RaterAnswer("wrong_words", item.a, mark), RaterAnswer("failures", item.a, "invented")],
        )
        for item in records.items
        for rater, mark in enumerate(marks[item.a.shown])
    ]
    store(database, records.study, responses)
    whole = report()
    found = whole.questions[-1].groups["sighted"].marks
    assert [each.caption for each in found.captions] == ["A blue dog.", "The dog.", "A red cup."]
    assert [(each.word, each.marks, each.captions) for each in found.commonest["y"]] == [
        ("dog", 4, 2),
        ("blue", 1, 1),
    ]
    text = whole.as_text()
    assert "A [blue \N{MULTIPLICATION SIGN}1] [dog. \N{MULTIPLICATION SIGN}2]" in text
    assert "None of these  " not in text
    assert "Nobody chose" in text


def test_photo_match_is_added_once_and_prefers_the_right_photo(database):
    find_study_or_example(database, "example")
    with database.writing() as db:  # only one picture is left to measure
        db.execute("update captions set photo_match = 0 where view_id > 1")
        db.execute("update captions set text = 'A bowl of tomato soup.' where id = 2")
    assert "photo_match" in study.report("example", photo_match=True, db=database.path).scores
    own, other, *rest = read_records(database, "example").captions
    assert own.photo_match > other.photo_match
    assert {each.photo_match for each in rest} == {0}


@pytest.mark.skipif(not THUMB.is_dir(), reason="needs ../shared/data/ratings")
def test_on_thumbs_ratings_the_correlations_are_scipys(database, report):
    def lines(name):
        return map(json.loads, (THUMB / name).read_text().splitlines())

    references = {each["seg_id"]: each["refs"] for each in lines("thumb_references.jsonl")}
    by_photo = defaultdict(dict)
    for each in lines("thumb_mscoco.jsonl"):
        by_photo[each["seg_id"]][each["SYS"]] = each
    photos = [
        {name: Caption(row["hyp"]) for name, row in rows.items()} for rows in by_photo.values()
    ]
    records = freeze_study(
        database, "thumb", photos, references=[references[key] for key in by_photo]
    )
    rows = [row for rows in by_photo.values() for row in rows.values()]
    columns = {
        "precision": "P",
        "recall": "R",
        "fluency": "Fl",
        "conciseness": "Con",
        "inclusive_language": "Inc",
    }
    answers = [
        [RaterAnswer(name, item.a, row[column]) for name, column in columns.items()]
        for item, row in zip(records.items, rows, strict=True)
    ]
    store(
        database,
        records.study,
        map(Response, records.items, [Person("THumB")] * len(rows), answers),
    )
    found = report().questions[0].groups["sighted"].scores
    totals = [round(row["human_score"], 9) for row in rows]
    for name, scores in own_scores(records.captions).items():
        assert coefficients(found[name]) == by_scipy(scores, totals)
    assert found["inventions"].pearson.value < 0 < found["cider"].pearson.low
