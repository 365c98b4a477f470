"""Time `qacap study report` on 100,000 simulated judgements, from the start of its process."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import click

from qacap.database.sqlite_file import SqliteFile
from tests.support.simulated_study import NAME, simulate_study

TARGET_SECONDS = 10


@click.command()
@click.option("--judgements", type=click.IntRange(min=1000), default=100_000, show_default=True)
@click.option("--protocol", multiple=True, default=["pairwise", "thumb"], show_default=True)
def main(judgements: int, protocol: tuple[str, ...]) -> None:
    """Exit with status 1 if a report takes 10 seconds or more."""
    slowest = 0.0
    for name in protocol:
        with tempfile.TemporaryDirectory() as folder:
            database = Path(folder) / "study.db"
            simulate_study(SqliteFile(database), name, judgements, raters=500)
            command = [
                sys.executable,
                "-m",
                "qacap",
                "study",
                "report",
                NAME,
                "--db",
                str(database),
            ]
            start, used = time.perf_counter(), _processor_seconds()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            seconds, used = time.perf_counter() - start, _processor_seconds() - used
        click.echo(f"{name}: {judgements:,} judgements in {seconds:.1f} s ({used:.1f} s of CPU)")
        slowest = max(slowest, seconds)
    sys.exit(slowest >= TARGET_SECONDS)


def _processor_seconds() -> float:
    usage = getrusage(RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    main()
