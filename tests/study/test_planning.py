import json

import pytest
from click.testing import CliRunner

from qacap import QacapError, study
from qacap.caption import Caption
from qacap.cli import main
from qacap.study.planning import PlanRequest, plan_study
from qacap.study.protocol import read_protocol, shipped_protocols
from qacap.study.simulation import Rehearsal, rehearse
from qacap.study.snapshot import read_records
from qacap.study.statistics.arrays import as_arrays
from scripts.measure.study_power import power_reached
from tests.support.raters import TIE
from tests.support.simulated_study import freeze_study


def run(*arguments):
    return CliRunner().invoke(main, ["study", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(("win_rate", "votes"), [(0.6, 194), (0.4, 194), (0.55, 783)])
def test_independent_votes_come_to_the_textbooks_number(win_rate, votes):
    plan = json.loads(run("plan", "--win-rate", win_rate, "--independent", "--json").stdout)
    assert plan["independent_judgements"] == votes
    assert plan["photos"] == plan["raters"] == plan["judgements"] == pytest.approx(votes, abs=5)


def test_likeness_costs_judgements_and_the_cost_follows_the_pay():
    plan = study.plan(win_rate=0.6, seconds_per_item=18, hourly_pay=12)
    assert plan.judgements == 3 * plan.photos > 194
    hours = (plan.judgements * 18 + plan.raters * 120) / 3600
    assert (plan.cost, plan.minutes) == pytest.approx((12 * hours, 60 * hours), abs=1)
    assert study.plan(win_rate=0.6, rater_likeness=0.1).raters > plan.raters


@pytest.mark.parametrize("known", [{"win_rate": 0.6}, {"difference": 0.5, "systems": 3}])
def test_studies_of_the_planned_size_reach_the_power(known):
    plan = study.plan(**known)
    assert power_reached(plan, studies=400) == pytest.approx(plan.power, abs=0.07)


@pytest.mark.parametrize("protocol", shipped_protocols())
def test_every_protocol_can_be_planned(protocol):
    effect = {"win_rate": 0.6} if protocol == "pairwise" else {"difference": 0.2}
    assert 0.8 <= study.plan(protocol, **effect).power < 0.82


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "Give a win rate, a difference or a pilot"),
        ("--win-rate 0.5", "effect of zero"),
        ("--difference 0", "effect of zero"),
        ("--win-rate 60", "win rate must be less than 1"),
        ("--win-rate 0.5000001", "so small an effect"),
        ("--win-rate 0.6 --difference 1", "not both"),
        ("--win-rate 0.6 --protocol thumb", "needs a preference question"),
        ("--difference 1 --protocol pairwise", "needs a scale or a rate"),
        ("--difference 10 --protocol harm", "must be less than 1"),
        ("--difference 1 --question taste", "It has: total score, precision"),
        ("--difference nan", "must be a number"),
        ("--win-rate 0.6 --photo-likeness 1", "more than 1"),
    ],
)
def test_a_plan_that_cannot_be_made_names_the_cause(options, cause):
    result = run("plan", *options.split())
    assert (result.exit_code, cause in result.output) == (2, True), result.output


@pytest.mark.parametrize(
    ("protocol", "effect", "gap"),
    [("pairwise", {"win_rate": 0.7}, 0.2), ("harm", {"difference": 0.3}, 0.3)],
)
def test_a_pilot_gives_back_what_its_raters_were_simulated_with(
    database, make_study, protocol, effect, gap
):
    make_study(120, protocol=read_protocol(protocol), raters_per_item=4)
    pilot = rehearse(read_records(database, "s"), Rehearsal(raters=24, **effect))
    found = plan_study(PlanRequest(), pilot=pilot).assumptions
    assert (found.gap, found.photo_likeness) == pytest.approx((gap, 0.3), abs=0.1)
    assert found.rater_likeness < 0.08
    assert found.raters_per_item == 4


def test_a_rehearsed_win_rate_counts_identical_pairs_as_the_report_does(database):
    same, other = Caption("A cat."), Caption("A dog.")
    real = freeze_study(database, "pairwise", [{"x": same, "y": y} for y in (same, other)] * 20)
    pilot = rehearse(real, Rehearsal(raters=6, win_rate=0.74))
    # Were 74% of the votes won, the win rate would be 62%.
    votes = as_arrays(pilot).answers["preference", "sighted"].points
    assert 0.25 + votes.mean() / 2 == pytest.approx(0.74, abs=0.04)
    with pytest.raises(QacapError, match=r"50% .* identical .* between 0\.25 and 0\.75"):
        rehearse(real, Rehearsal(raters=6, win_rate=0.8))


def test_a_pilot_that_shows_nothing_is_refused(database, make_study, rate_all):
    frozen = make_study(10)
    with pytest.raises(QacapError, match="s has 2, 0 and 0"):
        study.plan(pilot="s", db=database.path)
    for rater in "abc":
        rate_all(frozen, rater, lambda _: TIE)
    with pytest.raises(QacapError, match="do not vary"):
        study.plan(pilot="s", db=database.path)


@pytest.mark.parametrize("protocol", shipped_protocols())
def test_a_rehearsal_says_so_everywhere_and_leaves_the_study_as_it_was(
    database, make_study, rate_all, protocol, tmp_path
):
    make_study(3, protocol=read_protocol(protocol), conditions=("none", "dark"))
    run("close", "s", "--db", database.path)
    with database.reading() as db:
        before = list(db.conn.iterdump())
    rows = tmp_path / "rows.jsonl"
    text = run("simulate", "s", "--raters", 6, "--db", database.path, "--output", rows).stdout
    lines = text.splitlines()
    captions = [lines[at - 2] for at, line in enumerate(lines) if line.startswith("--")]
    assert len(captions) > 2
    assert all(each.startswith("Simulated") for each in captions)
    assert "(simulated)" in lines[0]
    assert {json.loads(line)["simulated"] for line in rows.read_text().splitlines()} == {True}
    with database.reading() as db:
        assert list(db.conn.iterdump()) == before


def test_a_rehearsal_repeats_with_its_seed_and_makes_no_data_set(database, make_study, tmp_path):
    make_study(4)
    options = {"db": database.path, "screen_readers": 2}
    report = study.simulate("s", 5, output=tmp_path / "table.tex", **options)
    assert [each.raters for each in report.participation.values()] == [3, 2]
    assert report.as_json() == study.simulate("s", 5, **options).as_json()
    assert (tmp_path / "table.tex").read_text().count(r"\caption{Simulated") == 2
    with pytest.raises(QacapError, match="Nothing may be trained"):
        study.simulate("s", 5, output=tmp_path / "folder", **options)
