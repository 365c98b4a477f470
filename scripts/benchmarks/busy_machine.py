"""Time `qacap caption` alone, then beside one busy program a core. Start on an idle machine."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from qacap.study.creation import example

_OPENMP_PREFIXES = ("OMP_", "GOMP_", "KMP_", "MKL_NUM_THREADS")
_WAITING = {"qacap": {}, "spinning": {"GOMP_SPINCOUNT": "300000", "KMP_BLOCKTIME": "200"}}
_GIVE_UP_AT = 5  # times the idle run


@contextmanager
def busy_programs() -> Iterator[None]:
    command = [sys.executable, "-c", "while True: pass"]
    programs = [subprocess.Popen(command) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for program in programs:
            program.kill()
            program.wait()


def seconds_to_caption(photos: list[Path], waiting: str, limit: float | None = None) -> float:
    variables = {k: v for k, v in os.environ.items() if not k.startswith(_OPENMP_PREFIXES)}
    command = [sys.executable, "-m", "qacap", "caption", *map(str, photos)]
    start = time.perf_counter()
    subprocess.run(
        command, env=variables | _WAITING[waiting], capture_output=True, timeout=limit, check=True
    )
    return time.perf_counter() - start


@click.command(help=__doc__)
@click.option("--count", type=click.IntRange(1, 8), default=4, show_default=True, help="Photos.")
@click.option("--spinning", is_flag=True, help="Also time OpenMP's own default, which spins.")
def main(count: int, spinning: bool) -> None:
    photos = sorted((example.FOLDER / "photos").iterdir())[:count]
    seconds_to_caption(photos[:1], "qacap")  # converts and caches the weights
    for waiting in _WAITING if spinning else ["qacap"]:
        idle = seconds_to_caption(photos, waiting)
        with busy_programs():
            try:
                busy = seconds_to_caption(photos, waiting, _GIVE_UP_AT * idle)
                outcome = f"{busy:.1f} s, {busy / idle:.2f} times as long"
            except subprocess.TimeoutExpired:
                outcome = f"stopped at {_GIVE_UP_AT} times as long"
        click.echo(f"{waiting}: idle {idle:.1f} s; busy {outcome}")


if __name__ == "__main__":
    main()
