"""Time each feature through each interface, against its peers and perhaps another commit.

Run it on an idle machine. scripts/benchmarks/jobs.toml lists the jobs.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from math import inf
from pathlib import Path
from typing import Any

import click

from qacap.data.caption_file import read_caption_file
from qacap.data.photo_names import photos_under
from qacap.data.references import read_references
from qacap.errors import QacapError
from qacap.models.cache import cache_folder
from scripts.benchmarks.inputs import Inputs
from scripts.benchmarks.steps import ABSENT, FAILED, TIMES_FILE

Job = Mapping[str, Any]
ROOT = Path(__file__).parents[2]
JOBS: dict[str, Job] = tomllib.loads(Path(__file__).with_name("jobs.toml").read_text("utf-8"))
_EXAMPLE = ROOT / "qacap/study/example_study"
_INTERFACES = {"commands": "Command", "python": "Python", "page": "Page"}
# What a cache holds of the models themselves. Users pay for these once, so no job does.
_CONVERTED = ("int8*", "graphs")
# Read by oneDNN, torch and MKL when they load.
_AVX2_ONLY = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
# GNU OpenMP's own default. qacap's shorter spin would slow the peers down.
_PEER_THREADS = {"GOMP_SPINCOUNT": "300000", "OMP_WAIT_POLICY": None}


@dataclass(frozen=True)
class Timing:
    """A step's seconds or why it has none, and the peak memory of its process."""

    seconds: float | str
    megabytes: int


@dataclass(frozen=True)
class Result:
    job: str
    step: str
    size: int
    own: Timing
    against: str = ""
    other: Timing | None = None

    @property
    def ratio(self) -> float | None:
        mine, theirs = self.own.seconds, self.other and self.other.seconds
        return theirs / mine if isinstance(mine, float) and isinstance(theirs, float) else None

    def __str__(self) -> str:
        job = JOBS[self.job]
        cells = [f"{job['title']}: {self.step}", _INTERFACES[_interface(job)], f"{self.size:,}"]
        cells += [*_cells(self.own), self.against, *_cells(self.other)]
        return f"| {' | '.join([*cells, f'{self.ratio:.1f}' if self.ratio else ''])} |"


class OutOfTimeError(Exception):
    pass


@dataclass(frozen=True)
class Checkout:
    """Runs jobs on the qacap in one folder, with this Python and its packages."""

    root: Path
    deadline: float
    variables: Mapping[str, str | None]  # None unsets one

    def warm_up(self, folder: Path) -> None:
        """Download, convert and compile what a user's first run would."""
        self._process(["-m", "compileall", "-q", str(self.root / "qacap")], folder, {})
        self._process(["-c", "import qacap; qacap.load('dualnet')"], folder, {})

    def time(self, job: Job, size: int, inputs: Path) -> dict[str, Timing]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(shutil.copytree(inputs, Path(name, "job"), symlinks=True))
            (cache := Path(name, "cache")).mkdir()
            for each in (each for pattern in _CONVERTED for each in cache_folder().glob(pattern)):
                (cache / each.name).symlink_to(each)
            timings = dict(self._steps(job, size, folder, {"QACAP_CACHE": str(cache)}))
            unexpected = (FAILED, ABSENT) if self.root == ROOT else (FAILED,)
            if any(each.seconds in unexpected for each in timings.values()):
                click.echo((folder / "log").read_text(errors="replace")[-3000:], err=True)
        return timings

    def _steps(
        self, job: Job, size: int, folder: Path, variables: Mapping[str, str]
    ) -> Iterator[tuple[str, Timing]]:
        expressions = job.get("python") or job.get("page", {})
        if expressions or "setup" in job:
            given = json.dumps([size, job.get("setup", ""), expressions])
            whole = self._process(["-m", "scripts.benchmarks.steps", given], folder, variables)
            file = folder / TIMES_FILE
            times = dict(map(json.loads, file.read_bytes().splitlines())) if file.exists() else {}
            yield from ((s, replace(whole, seconds=times.get(s, FAILED))) for s in expressions)
        for step, command in job.get("commands", {}).items():
            yield step, self._process(["-m", "qacap", *shlex.split(command)], folder, variables)

    def _process(self, arguments: list[str], folder: Path, variables: Mapping[str, str]) -> Timing:
        path = os.pathsep.join(filter(None, [str(self.root), os.environ.get("PYTHONPATH")]))
        usual = {**os.environ, "PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": None}
        environment = {**usual, **self.variables, **variables}
        with (folder / "log").open("ab") as log:
            start = time.monotonic()
            process = subprocess.Popen(
                [sys.executable, "-P", *arguments],
                cwd=folder,
                env={name: value for name, value in environment.items() if value is not None},
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )

        def stop() -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with any server and browser

        alarm = threading.Timer(min(self.deadline - start, threading.TIMEOUT_MAX), stop)
        alarm.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            alarm.cancel()
            stop()
        if (end := time.monotonic()) >= self.deadline:
            raise OutOfTimeError
        process.returncode = code = os.waitstatus_to_exitcode(status)
        megabytes = round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
        outcomes: dict[int, float | str] = {0: end - start, 2: ABSENT}
        return Timing(outcomes.get(code, FAILED), megabytes)


_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__)
@click.option("--against", metavar="COMMIT", help="Run the same jobs on this commit too.")
@click.option("--only", multiple=True, type=click.Choice(list(JOBS)), help="Repeat it for several.")
@click.option("--photos", type=_FOLDER, help="[default: those of the example study]")
@click.option(
    "--references",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="People's captions, as `qacap score` takes them.  [default: the example study's captions]",
)
@click.option("--count", type=click.IntRange(1), default=1, help="Multiply each job's size.")
@click.option("--tenfold", is_flag=True, help="Then run every job again, at ten times the size.")
@click.option("--minutes", type=click.FloatRange(0), default=inf, help="Stop after this long.")
@click.option("--busy", is_flag=True, help="Keep one other program busy for each core.")
@click.option("--no-bf16", is_flag=True, help="Allow torch nothing newer than AVX2.")
@click.option("--gguf", type=_FOLDER, help="The base model's two GGUF files, to time llama.cpp.")
@click.option("--json", "as_json", is_flag=True, help="One JSON line for each row, as it comes.")
def main(
    against: str | None,
    only: Sequence[str],
    photos: Path | None,
    references: Path | None,
    count: int,
    tenfold: bool,
    minutes: float,
    busy: bool,
    no_bf16: bool,
    gguf: Path | None,
    as_json: bool,
) -> None:
    inputs, names = _read_inputs(photos, references), list(only or JOBS)
    if "llama" in only and not gguf:
        raise click.UsageError("The job llama needs --gguf.")
    names = [name for name in names if gguf or name != "llama"]
    left = [(n, JOBS[n].get("size", 1) * count * k) for k in (1, 10)[: 1 + tenfold] for n in names]
    own = Checkout(ROOT, time.monotonic() + 60 * minutes, _AVX2_ONLY if no_bf16 else {})
    results: list[Result] = []
    with ExitStack() as closing, suppress(OutOfTimeError, KeyboardInterrupt):
        scratch = Path(closing.enter_context(tempfile.TemporaryDirectory()))
        others = {against: replace(own, root=_export(against, scratch))} if against else {}
        if any(JOBS[name].get("inputs") == "photos" for name in names):
            for each in (own, *others.values()):
                each.warm_up(scratch)
        for _ in range((os.cpu_count() or 1) * busy):
            program = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            closing.callback(closing.enter_context(program).kill)
        while left:
            name, size = left[0]
            folder = Path(tempfile.mkdtemp(dir=scratch))
            if kind := JOBS[name].get("inputs"):
                getattr(inputs, kind)(folder, size)
            if gguf:
                (folder / "gguf").symlink_to(gguf)
            for result in _race(name, size, folder, own, others):
                results.append(result)
                line = json.dumps(asdict(result) | {"ratio": result.ratio})
                click.echo(line if as_json else result, err=not as_json)
            del left[0]
    if not as_json:
        click.echo(table(results))
    if left:
        click.echo(f"Not run: {', '.join(f'{name} ({size:,})' for name, size in left)}.", err=True)
    sys.exit(any(isinstance(each.own.seconds, str) for each in results))


def table(results: Sequence[Result]) -> str:
    """In Markdown, with the worst ratio first."""
    header = "Job | Through | Size | Seconds | MB | Against | Its seconds | Its MB | Times as fast"
    rows = sorted(results, key=lambda each: each.ratio or inf)
    return "\n".join([f"| {header} |", "| --- " * 9 + "|", *map(str, rows)])


def _race(
    name: str, size: int, inputs: Path, own: Checkout, others: Mapping[str, Checkout]
) -> Iterator[Result]:
    """A job runs right before its rivals, since a machine's speed drifts."""
    job = JOBS[name]
    results = [Result(name, step, size, each) for step, each in own.time(job, size, inputs).items()]
    if not others:
        yield from results[: -1 if "peer" in job else None]
    for commit, other in others.items():
        theirs = other.time(job, size, inputs)
        yield from (replace(each, against=commit, other=theirs[each.step]) for each in results)
    if "peer" in job:
        peers = replace(own, variables={**own.variables, **_PEER_THREADS})
        for peer, timing in peers.time(job["peer"], size, inputs).items():
            yield replace(results[-1], against=peer, other=timing)


def _export(commit: str, scratch: Path) -> Path:
    """A commit's files, with today's benchmark in place of its own."""
    archive, root, here = scratch / "commit.tar", scratch / "commit", "scripts/benchmarks"
    if subprocess.run(["git", "archive", "-o", archive, "--", commit], cwd=ROOT).returncode:
        raise click.UsageError(f"--against: git knows no commit {commit!r}.")
    with tarfile.open(archive) as files:
        files.extractall(root, filter="data")
    shutil.copytree(ROOT / here, root / here, dirs_exist_ok=True)
    return root


def _read_inputs(photos: Path | None, references: Path | None) -> Inputs:
    if not (files := photos_under(photos or _EXAMPLE / "photos")):
        raise click.UsageError(f"{photos} has no photos in it.")
    if references is None:
        texts = [e.caption.text for e in read_caption_file(_EXAMPLE / "captions.csv").entries]
        return Inputs(files, [texts[at : at + 5] for at in range(len(texts) - 4)])
    try:
        return Inputs(files, list(filter(None, read_references(references).captions.values())))
    except QacapError as error:
        raise click.UsageError(str(error)) from None


def _interface(job: Job) -> str:
    return next(key for key in _INTERFACES if key in job)


def _cells(timing: Timing | None) -> list[str]:
    if timing is None or isinstance(timing.seconds, str):
        return [str(timing.seconds) if timing else "", ""]
    return [f"{timing.seconds:.{2 + (timing.seconds < 0.1)}f}", f"{timing.megabytes:,}"]


if __name__ == "__main__":
    main()
