import pytest

from qacap.errors import QacapError
from qacap.evaluation.explorer import CaseIndex, CaseQuery, find_explorable, orders_for, select
from qacap.evaluation.results import SHIPPED_RESULTS
from qacap.evaluation.rows import PhotoRow, read_rows, write_rows
from qacap.models.loading import fingerprint_of


def row(image, system, caption, closeness, noise="none", **more):
    found = {"closeness": closeness, "right": closeness >= 0.45, "verdict": "show"} | more
    return PhotoRow(image=image, system=system, model=system, caption=caption, noise=noise, **found)


ROWS = [
    row("cat", "a", "A cat.", 0.9, confidence=0.99),
    row("cat", "b", "Two cats.", 0.8),
    row(
        "cat",
        "a",
        "A dog.",
        0.3,
        "dark",
        confidence=0.9,
        marks=[(1, "object")],
        invented_objects=["dog"],
    ),
    row("cat", "b", "A dark cat.", 0.7, "dark", flaws=["dark"]),
    row("cup", "a", "A red cup.", 0.6),
    row("cup", "b", "A red cup.", 0.6),
    row("cup", "a", "A red ball.", 0.2, "dark", confidence=0.4, verdict="hedge"),
    row("cup", "b", "", 0.0, "dark", confidence=0.95, verdict="withhold"),
]


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ({}, "cup dark b, cat dark a, cup clean a, cat clean b"),
        ({"sort": "confident"}, "cat dark a, cup dark a"),
        ({"sort": "inventions"}, "cat dark a"),
        ({"sort": "disagreement"}, "cat dark a, cup dark a, cat clean a, cup clean a"),
        ({"sort": "loss", "system": "a"}, "cat dark a, cup dark a"),
        ({"sort": "loss", "system": "b"}, "cup dark b, cat dark b"),
        ({"word": " CATS", "system": "b"}, "cat dark b, cat clean b"),
        ({"word": "red", "noise": "dark noise"}, "cup dark a"),
        ({"flaw": "dark"}, "cat dark b"),
        ({"verdict": "hedge"}, "cup dark a"),
        ({"finding": "empty"}, "cup dark b"),
        ({"finding": "object", "sort": "newest", "system": "c"}, "cat dark a"),
    ],
)
def test_each_order_and_filter(form, expected):
    index = CaseIndex(ROWS)
    found = select(index, CaseQuery.parse(form, index))
    named = [f"{e.case.image} {'dark' if e.case.noise else 'clean'} {e.system}" for e in found]
    assert ", ".join(named) == expected


def listed(captions, form, **figures):
    rows = [
        PhotoRow(image=image, system="a", model="a", caption=text, **(figures if text else {}))
        for image, text in captions.items()
    ]
    index = CaseIndex(rows)
    return [each.case.image for each in select(index, CaseQuery.parse(form, index))]


def test_only_the_orders_that_were_measured_are_offered_and_the_first_lists_every_photo():
    alone = PhotoRow(image="cat", system="a", model="a", caption="A cat.")
    assert orders_for(CaseIndex([alone])) == ["name", "confident", "inventions"]
    assert listed({"cup": "A cup.", "cat": "A cat."}, {}) == ["cat", "cup"]


@pytest.mark.parametrize("measure", ["photo_match", "closeness"])
def test_no_answer_is_the_worst_caption(measure):
    assert listed({"cat": "A dog.", "cup": ""}, {}, **{measure: -0.1}) == ["cup", "cat"]


def test_a_word_finds_its_plural_and_its_singular_and_no_other_word():
    words = "glass glasses box boxes bus buses berry berries cookie cookies knife knives shoe shoes"
    words += " woman women man men tomato tomatoes cap caps cape capes menu menus house houses"
    captions = {word: f"Some wine {word}." for word in words.split()}
    for one, many in zip(words.split()[::2], words.split()[1::2], strict=True):
        for word in (one, many):
            assert set(listed(captions, {"word": word})) == {one, many}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"format_version":1', '"format_version":2', "Upgrade"), ('"Two cats."', "[", "line 2")],
)
def test_rows_come_back_whole_or_with_the_cause(tmp_path, old, new, cause):
    write_rows(ROWS, file := tmp_path / "a.rows.jsonl")
    assert read_rows(file) == ROWS
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(QacapError, match=cause):
        read_rows(file)


def test_the_shipped_example_is_of_the_shipped_weights_and_has_its_photos():
    (example,) = find_explorable(SHIPPED_RESULTS)
    for system, (run,) in example.results.systems.items():
        assert run.hash == fingerprint_of(system), "run python -m scripts.build.explorer_example"
    assert all((example.photo_folder / case.image).is_file() for case in example.read_cases().cases)
