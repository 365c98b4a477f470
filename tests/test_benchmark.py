import json
from math import inf

import pytest
from click.testing import CliRunner

from scripts.benchmarks import run
from scripts.benchmarks.run import Checkout, Result, Timing


@pytest.mark.slow
def test_a_job_is_timed_and_those_that_there_is_no_time_for_are_named():
    done = CliRunner().invoke(run.main, ["--only", "score", "--json"], catch_exceptions=False)
    row = json.loads(done.stdout)
    assert (done.exit_code, row["size"], type(row["own"]["seconds"])) == (0, 800, float)
    late = CliRunner().invoke(run.main, ["--only", "score", "--tenfold", "--minutes", "0"])
    assert "Not run: score (800), score (8,000)." in late.stderr


@pytest.mark.slow
def test_a_step_that_a_commit_lacks_or_fails_gets_no_time(tmp_path):
    steps = {"lacks": "qacap.juggle()", "fails": "1 / 0", "timed itself": "size / 2"}
    job = {"python": steps, "commands": {"unknown": "juggle"}}
    timings = Checkout(run.ROOT, inf, {}).time(job, 3, tmp_path)
    assert [each.seconds for each in timings.values()] == ["absent", "failed", 1.5, "absent"]


def test_the_worst_ratio_comes_first_and_a_row_without_one_last():
    theirs = {"fast": 8.0, "new": "absent", "slow": 1.0}
    rows = [Result("score", k, 1, Timing(2.0, 1), "x", Timing(v, 1)) for k, v in theirs.items()]
    ratios = [line.split("|")[-2].strip() for line in run.table(rows).splitlines()[2:]]
    assert ratios == ["0.5", "4.0", ""]
