import csv
import hashlib
import io
import json
import random
import re
from dataclasses import replace
from statistics import fmean
from zipfile import ZipFile

import pytest
from click.testing import CliRunner
from huggingface_hub import DatasetCard
from PIL import Image

from qacap.caption import Caption
from qacap.cli import main
from qacap.compare import CaptionComparison, ModelCaption
from qacap.data import has_split, read_split
from qacap.feedback.judgement import JudgedCaptions, Judgement, JudgementStore
from qacap.study.management.roster import exclude_rater
from qacap.study.rating.session import RaterSession
from qacap.study.reporting.study_report import build_report
from qacap.study.snapshot import RaterAnswer, read_records
from tests.support.latex import compile_paper, needs_latex
from tests.support.simulated_study import (
    NAME,
    Person,
    Response,
    freeze_study,
    simulate_study,
    store,
)

CAPTIONS = {"new": Caption("a red cup", 0.9), "old": Caption("a dog")}
AWKWARD = ["=HYPERLINK(1)", "+1", "-5 degrees", "@home", 'Caf\xe9; "hot",\nor\u2028not']


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def export(database, tmp_path):
    def _export(name, *options, what=NAME, status=0):
        output = tmp_path / name
        result = run("study", "export", what, "--output", output, "--db", database.path, *options)
        assert result.exit_code == status, result.stderr
        return result.stderr if status else output

    return _export


def csv_rows(file):
    return list(csv.DictReader(io.StringIO(file.read_text(encoding="utf-8-sig"))))


def jsonl_rows(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_a_raters_choice_on_screen_is_exported_as_the_system_they_chose(database, export):
    same = dict.fromkeys(CAPTIONS, Caption("A cat."))
    study = freeze_study(database, "pairwise", [CAPTIONS, same]).study
    for rater in ("PROLIFIC1", "PROLIFIC2"):
        session = RaterSession(database, study, rater)
        task = session.join("sighted")
        session.answer(task.token, {"q.preference": "ab"[task.captions.index("A dog.")]})
    session = RaterSession(database, study, "PROLIFIC3")
    session.skip(session.join("screen_reader").token, "Unsure")

    first, second, skip, tie = jsonl_rows(export("out.jsonl"))
    for row in (first, second):
        assert row[f"system_{row['q_preference']}"] == "old"
        assert (row["status"], row["blinded"], row["caption_b"]) == ("rated", True, "a dog")
    assert {first["first_shown"], second["first_shown"]} == {"a", "b"}
    assert (skip["status"], skip["skip_reason"], skip["q_usefulness"]) == (
        "skipped",
        "Unsure",
        None,
    )
    assert (tie["status"], tie["q_preference"]) == ("automatic_tie", "tie")
    everything = b"".join(file.read_bytes() for file in export("all").rglob("*.*"))
    for secret in ("PROLIFIC", study.salt, study.settings.completion_code):
        assert secret.encode() not in everything


def test_the_csv_gives_qacap_agreement_the_reports_alpha(database, export):
    simulate_study(database, "harm", judgements=500, raters=9)
    columns = ["--item", "item", "--rater", "rater", "--value", "a_harm", "--photo", "photo"]
    figures = json.loads(run("agreement", export("out.csv"), *columns, "--json").stdout)
    report = json.loads(run("study", "report", NAME, "--db", database.path, "--json").stdout)
    alpha = report["questions"][0]["groups"]["sighted"]["everyone"]["agreement"]["alpha"]
    assert [figures["alpha"], *figures["intervals"]["alpha"]] == pytest.approx([*alpha.values()])


def test_raters_text_stays_text_and_corrections_reach_training_unchanged(database, export):
    records = freeze_study(database, "correction", [CAPTIONS], ["none", "dark"])
    writers = [(Person(text), text) for text in AWKWARD] + [(Person("x", flagged=True), "asdf")]
    store(
        database,
        records.study,
        [
            Response(item, person, [RaterAnswer("corrected_caption", item.a, text)])
            for item in records.items
            for person, text in writers
        ],
    )
    folder = export("all")
    exact = [row["a_corrected_caption"] for row in jsonl_rows(folder / "judgements.jsonl")]
    guarded = [row["a_corrected_caption"] for row in csv_rows(folder / "judgements.csv")]
    assert exact[:5] == AWKWARD
    assert guarded[:5] == [*(f"'{text}" for text in AWKWARD[:4]), AWKWARD[4]]
    assert {row["caption"][0] for row in csv_rows(folder / "captions.csv")} == {" ", "C"}

    (split,) = [each for each in ("train", "dev", "test") if has_split(folder, each)]
    photos = read_split(folder, split)
    assert [photo.captions for photo in photos] == [tuple(" ".join(t.split()) for t in AWKWARD)] * 2
    assert [Image.open(photo.path).format for photo in photos] == ["JPEG"] * 2


def test_without_corrections_training_finds_no_captions(database, export):
    simulate_study(database, "pairwise", judgements=400, raters=6)
    assert not has_split(export("all"), "train")


@pytest.mark.parametrize(
    ("protocol", "question", "values", "verdicts"),
    [
        ("thumb", "precision", [3, 5], {"new": "1"}),
        ("thumb", "precision", [3, 4, 4], {"new": "0"}),
        ("harm", "harm", [0, 0, 1], {"new": "1"}),
        ("harm", "harm", [0, 1], {"new": "0"}),
        ("correction", "corrected_caption", ["A red cup.", "a red cup", "A mug."], {"new": "1"}),
        ("correction", "corrected_caption", ["A blue cup."], {"new": "0"}),
        ("pairwise", "preference", ["a", "a", "both_bad"], {"new": "1", "old": "0"}),
        ("pairwise", "preference", ["b"], {"old": "1"}),
        ("pairwise", "preference", ["tie"], {"new": "1", "old": "1"}),
        ("no-sight", "overall", [5], {}),
    ],
)
def test_each_caption_gets_one_verdict(database, export, protocol, question, values, verdicts):
    records = freeze_study(database, protocol, [CAPTIONS])
    item = records.items[0]
    about = None if item.b else item.a
    answers = [
        Response(item, Person(f"{n}"), [RaterAnswer(question, about, value)])
        for n, value in enumerate(values)
    ]
    # Neither of these has a say, or they would turn an even split.
    for person in (Person("flagged", flagged=True), Person("unseeing", "screen_reader")):
        answers.append(Response(item, person, [RaterAnswer(question, about, values[0])]))
    store(database, records.study, answers)
    folder = export("all")
    rows = csv_rows(folder / "verdicts.csv")
    assert [(row["model"], row["right"]) for row in rows] == list(verdicts.items())
    for row in rows:
        assert row["caption"] == CAPTIONS[row["model"]].text
        assert (folder / row["image"]).is_file()


def test_the_folder_describes_itself_and_the_zip_holds_the_same(database, export):
    simulate_study(database, "thumb", judgements=200, raters=6)
    folder = export("pilot-v1.2")
    manifest = json.loads((folder / "manifest.json").read_text())
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*.*")}
    del files["manifest.json"]
    assert manifest["sha256"] == {
        name: hashlib.sha256(file.read_bytes()).hexdigest() for name, file in files.items()
    }
    card = DatasetCard.load(folder / "README.md")
    rows = jsonl_rows(folder / card.data.configs[0]["data_files"])
    types = {"string": str, "int64": int, "float64": float, "bool": bool}
    features = {each["name"]: types[each["dtype"]] for each in card.data.dataset_info["features"]}
    assert len(rows) == manifest["rows"] == 200
    assert manifest["command"] == f"qacap study export {manifest['study']} --output FOLDER"
    for row in rows:
        assert list(row) == list(features)
        assert all(isinstance(value, features[name] | None) for name, value in row.items())
        assert row["image"] in files
    assert "3 captioning systems (small, medium and large) on 5 photos" in card.text
    with ZipFile(export("all.zip")) as archive:
        assert json.loads(archive.read("manifest.json"))["sha256"] == manifest["sha256"]


def test_latex_shows_the_figures_and_no_name_becomes_a_command(database, export):
    names = [r"[v2] \input{x} 50% a_b", "R&D #1 $~^ <--|"]
    records = freeze_study(database, "pairwise", [dict(zip(names, CAPTIONS.values(), strict=True))])
    votes = [
        Response(records.items[0], Person(f"{n}"), [RaterAnswer("preference", None, choice)])
        for n, choice in enumerate("aaab")
    ]
    store(database, records.study, votes)
    latex = export("table.tex").read_text()
    assert r"{}[v2] \textbackslash{}input\{x\} 50\% a\_b & $75.0$ & $0.55$ \\" in latex
    assert r"R\&D \#1 \$\textasciitilde{}\textasciicircum{} \textless{}-{}-\textbar{} &" in latex
    assert "by 4 sighted raters: 4 judgements on 1 photo." in latex


def test_compare_page_judgements_are_marked_as_not_blinded(database, export):
    answers = tuple(ModelCaption(name, f"{name} hash", each) for name, each in CAPTIONS.items())
    judgement = Judgement(rater="me", preference="a", harmful_b=True, corrected_caption="A mug.")
    for photo, kept in (("kept", Image.new("RGB", (8, 8))), ("private", None)):
        item = JudgedCaptions(photo, None, None, CaptionComparison(photo, answers))
        JudgementStore(database).save(item, judgement, kept)
    asked = [replace(each, caption=replace(each.caption, question="=how hot?")) for each in answers]
    item = JudgedCaptions("kept", None, None, CaptionComparison("kept", tuple(asked)))
    corrected = judgement.model_copy(update={"corrected_caption": "Very."})
    JudgementStore(database).save(item, corrected, Image.new("RGB", (8, 8)))

    folder = export("all", what="--compare-page")
    assert [row["question"] for row in csv_rows(folder / "judgements.csv")] == [
        "",
        "",
        "'=how hot?",
    ]
    rows = jsonl_rows(folder / "judgements.jsonl")
    assert {row["image"] for row in rows} == {"images/kept.png", None}
    assert {(row["blinded"], row["system_b"], row["b_harm"]) for row in rows} == {(False, "old", 1)}
    assert [list(row) for row in rows] == [list(row) for row in csv_rows(folder / "judgements.csv")]
    assert csv_rows(folder / "captions.csv") == [{"image": "images/kept.png", "caption": "A mug."}]
    assert [file.name for file in (folder / "images").iterdir()] == ["kept.png"]
    assert "not blinded" in export("table.tex", what="--compare-page", status=2)


def test_nothing_is_overwritten_unasked_or_left_half_written(database, export, tmp_path):
    freeze_study(database, "harm", [CAPTIONS])
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "out.csv").write_text("precious")
    assert "--force" in export("mine/out.csv", status=1)
    assert "not an empty folder" in export("mine", "--force", status=1)
    assert "cannot export .db" in export("study.db", "--force", status=2)
    assert "no study named" in export("mine/out.csv", "--force", what="typo", status=1)
    assert "either" in export("mine/both.csv", "--compare-page", status=2)
    export("mine/out.tex", what="--compare-page", status=2)
    assert [file.read_text() for file in (tmp_path / "mine").iterdir()] == ["precious"]
    assert "a_harm" in export("mine/out.csv", "--force").read_text(encoding="utf-8")
    (tmp_path / "empty").mkdir()
    assert (export("empty") / "manifest.json").is_file()


def test_a_weighted_mean_of_the_csv_gives_each_win_rate_of_the_report(database, export):
    same = dict.fromkeys(CAPTIONS, Caption("A cat."))
    records = freeze_study(database, "pairwise", [CAPTIONS] * 5 + [same] * 2, ["none", "dark"])
    people = [Person("a"), Person("b"), Person("c", flagged=True), Person("gone"), Person("left")]
    asked = [(who, "preference") for who in people] + [(Person("d", "screen_reader"), "usefulness")]
    draw = random.Random(0)
    votes = [
        Response(item, who, [RaterAnswer(question, None, draw.choice(["a", "a", "b", "tie"]))])
        for item in records.items[:10]
        for who, question in asked
        if draw.random() < 0.7
    ]
    store(database, records.study, votes)
    exclude_rater(database, NAME, "gone")
    RaterSession(database, records.study, "left").leave()
    assert {row["status"] for row in csv_rows(export("plain.csv"))} == {"rated", "automatic_tie"}
    rows = csv_rows(export("out.csv", "--with-excluded"))
    assert {row["exclusion"] for row in rows if row["status"] == "excluded"} == {"operator"}
    assert records.study.rater_hash("left") not in {row["rater"] for row in rows}

    def win_rate(question, weight, conditions=("none", "dark")):
        voted = [row for row in rows if row[question] and row["condition"] in conditions]
        points = [{"a": 1, "b": 0}.get(row[question], 0.5) for row in voted]
        return pytest.approx(fmean(points, [float(row[weight]) for row in voted]))

    report = build_report(read_records(database, NAME))
    sighted, listening = (next(iter(each.groups.values())) for each in report.questions)
    for results, expected in [
        (sighted.everyone, win_rate("q_preference", "weight")),
        (sighted.without_flagged, win_rate("q_preference", "weight_without_flagged")),
        (sighted.by_noise["dark"], win_rate("q_preference", "weight_in_condition", ["dark"])),
        (listening.everyone, win_rate("q_usefulness", "weight")),
    ]:
        assert results.systems["new"].value == expected

    tables = export("out.tex").read_text().split(r"\begin{table}")
    (without,) = [each for each in tables if "without-flagged" in each]
    assert "by 2 sighted raters, leaving out 1 who failed an attention check" in without
    assert f"new & ${100 * sighted.without_flagged.systems['new'].value:.1f}$" in without


def test_marked_words_are_exported_by_place_and_as_words(database, export):
    records = freeze_study(database, "failures", [CAPTIONS])
    item = records.items[0]
    marks = [RaterAnswer("wrong_words", item.a, "2 3"), RaterAnswer("outcome", item.a, "wrong")]
    store(database, records.study, [Response(item, Person("ann"), marks)])
    folder = export("all")
    (row,) = csv_rows(folder / "judgements.csv")
    assert (row["a_wrong_words"], row["words_a_wrong_words"]) == ("2 3", "red cup.")
    assert [each["right"] for each in csv_rows(folder / "verdicts.csv")] == ["0"]


def test_a_papers_table_and_figure_show_what_was_chosen(database, export):
    simulate_study(database, "thumb", judgements=400, raters=12)
    chosen = ["--system=large", "--system=small", "--question=recall", "--group=sighted"]
    latex = export("one.tex", *chosen).read_text()
    assert (latex.count(r"\begin{table}"), latex.count(r"\label{tab:")) == (1, 1)
    assert latex.index("large &") < latex.index("small &")
    assert ("Recall" in latex, "Precision" in latex, "medium" in latex) == (True, False, False)
    svg = export("one.svg", *chosen).read_text("utf-8")
    assert re.findall(r">([^<>]+)</text>", svg) == [
        *"12345",
        "Recall, mean, with 95% intervals",
        *("large", "small", "Sighted raters"),
    ]
    assert "Choose from: small, medium" in export("two.tex", "--system", "huge", status=2)
    assert "only for a .tex" in export("rows.csv", *chosen, status=2)


@needs_latex
def test_the_tables_of_the_widest_protocol_compile_with_a_figure(database, export):
    simulate_study(database, "failures", judgements=400, raters=12)
    export("figure.pdf", "--question", "outcome", "--question", "wrong_words")
    compile_paper(export("tables.tex").parent, r"\input{tables}\includegraphics{figure}")


@pytest.mark.parametrize("protocol", ["pairwise", "failures"])
def test_a_folders_report_follows_from_its_judgements_until_one_is_changed(
    database, export, protocol
):
    simulate_study(database, protocol, judgements=400, raters=12)
    exclude_rater(database, NAME, "rater 0")
    folder = export("all")
    assert "figures match" in run("reproduce", folder).stdout
    rows = folder / "judgements.jsonl"
    rows.write_text(rows.read_text().partition("\n")[2])
    (folder / "images/000001.jpg").unlink()
    result = run("reproduce", folder)
    assert result.exit_code == 1
    for cause in ("judgements.jsonl has changed", "000001.jpg is missing", "in the file, and"):
        assert cause in result.stdout
    rows.write_text("[]")
    assert "no longer as qacap wrote them" in run("reproduce", folder).stderr
