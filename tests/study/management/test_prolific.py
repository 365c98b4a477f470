import csv
from zipfile import ZipFile

import pytest

from qacap.study.protocol import read_protocol
from qacap.study.rating.session import RaterSession
from qacap.study.rating.steps import Interruption
from qacap.study.snapshot import read_records
from tests.support.raters import TIE

GOOD, CARELESS, FAILING, UNFINISHED = (letter * 24 for letter in "abcd")


@pytest.fixture
def lists(run, tmp_path):
    def _lists(*options):
        approve, review = tmp_path / "approve.txt", tmp_path / "review.csv"
        run("prolific", "--approve", approve, "--review", review, "--force", *options)
        rows = csv.DictReader(review.read_text("utf-8-sig").splitlines())
        return approve.read_text(), {
            row["participant_id"]: (row["reasons"], row["checks_allow_rejection"]) for row in rows
        }

    return _lists


def test_only_two_failed_checks_are_a_ground_for_rejection(database, make_study, rate_all, lists):
    study = make_study(2, protocol=read_protocol("pairwise"), raters_per_item=9)
    for failed, rater in enumerate((GOOD, CARELESS, FAILING)):
        rate_all(study, rater, failed_checks=failed, from_prolific=True)
    rate_all(study, "=x,y", from_prolific=True)
    rate_all(study, "a colleague")
    session = RaterSession(database, study, UNFINISHED)
    session.answer(session.join("sighted", from_prolific=True).token, TIE)
    assert lists() == (
        f"{GOOD}\n{CARELESS}\n",
        {
            FAILING: ("failed 2 attention checks", "True"),
            "'=x,y": ("this is not a Prolific ID", "False"),
            UNFINISHED: ("has not finished", "False"),
        },
    )


def test_a_rater_three_deviations_faster_than_the_rest_is_for_review(
    database, make_study, rate_all, lists
):
    study = make_study(1, raters_per_item=20)
    for number in range(12):
        rate_all(study, f"p{number}", from_prolific=True)
    with database.writing() as db:
        db.execute("update assignments set saved_at = '2030-01-01T10:10:00+00:00'")
        db.execute("update raters set consented_at = '2030-01-01T10:00:00+00:00'")
        db.execute("update raters set consented_at = '2030-01-01T10:09:00+00:00' where id = 1")
    assert lists()[1] == {"p0": ("faster than the mean by over 3 standard deviations", "False")}


@pytest.mark.parametrize("status", ["RETURNED", "TIMED-OUT", "Timed out", "REJECTED"])
def test_a_submission_that_ended_unpaid_frees_its_place(
    database, make_study, rate_all, lists, run, tmp_path, status
):
    study = make_study(2, raters_per_item=1, completion_code="C1")
    rate_all(study, GOOD, from_prolific=True)
    export = tmp_path / "prolific_export.csv"
    export.write_text(f"Submission id,Participant id,Status\n1,{GOOD},{status}\n2,other,ACTIVE\n")
    approve, review = lists("--submissions", export)
    assert (approve, list(review)) == ("", [GOOD])
    assert isinstance(RaterSession(database, study, GOOD).resume(), Interruption)
    assert rate_all(study, "bob")[-1].done == 2
    run("include", "--rater", GOOD)
    assert lists() == (approve, review)
    export.write_text(f"Participant id;Status\n{GOOD};AWAITING REVIEW\n")
    assert lists("--submissions", export) == (f"{GOOD}\n", {})
    assert len(read_records(database, "s").ratings) == 4


def test_another_studys_export_and_an_existing_file_are_refused(
    database, make_study, run, tmp_path
):
    make_study()
    export = tmp_path / "export.csv"
    export.write_text("Participant id,Status\nsomeone,RETURNED\n")
    assert "None of the participants" in run("prolific", "--submissions", export, status=1)
    assert "--force" in run("prolific", "--approve", export, status=1)
    run("prolific", "--approve", database.path, "--force", status=2)


def test_raw_ids_are_in_no_export_and_leave_the_file_when_deleted(
    database, make_study, rate_all, run, lists, tmp_path
):
    study = make_study(1, protocol=read_protocol("harm"), no_consent_code="NOPE1")
    rate_all(study, GOOD, lambda _: {"q.harm.A": "0", "q.why": f"By {GOOD}"}, from_prolific=True)
    run("export", "--output", tmp_path / "all.zip")
    with ZipFile(tmp_path / "all.zip") as archive:
        exported = b"".join(map(archive.read, archive.namelist())).decode()
    assert "By [ID]" in exported
    assert "NOPE1" not in exported
    assert GOOD not in exported + run("raters", "--json")

    def is_in_the_file():
        files = database.path.parent.glob("study.db*")
        return any(GOOD.encode() in file.read_bytes() for file in files)

    assert is_in_the_file()
    assert "Deleted 1 Prolific ID" in run("delete-ids")
    (tmp_path / "export.csv").write_text(f"Participant id,Status\n{GOOD},AWAITING REVIEW\n")
    run("prolific", "--submissions", tmp_path / "export.csv")
    assert not is_in_the_file()
    assert (lists(), len(read_records(database, "s").ratings)) == (("", {}), 2)
