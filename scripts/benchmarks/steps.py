"""Runs one job's Python, in a process whose qacap may be another commit's."""

import json
import sys
import time
import traceback
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import qacap

ABSENT, FAILED = "absent", "failed"
TIMES_FILE = "times.jsonl"


def main(size: int, setup: str, steps: dict[str, str]) -> None:
    names: dict[str, Any] = {"qacap": qacap, "json": json, "Path": Path, "size": size}
    names["photos"], names["spare"] = (sorted(Path().glob(f"{x}/*")) for x in ("data/val", "spare"))
    with ExitStack() as names["closing"], Path(TIMES_FILE).open("w", buffering=1) as times:
        not_ready = _run(compile(setup, "setup", "exec"), names)
        for label, step in steps.items():
            outcome = not_ready if isinstance(not_ready, str) else _run(step, names)
            print(json.dumps([label, outcome]), file=times)


def _run(code: Any, names: dict[str, Any]) -> float | str:
    """Its seconds, or why it has none."""
    start = time.perf_counter()
    try:
        given = eval(code, names)
    except Exception as error:
        traceback.print_exc()
        lacking = AttributeError | ImportError | NotImplementedError
        return ABSENT if isinstance(error, lacking) else FAILED
    return given if isinstance(given, float) else time.perf_counter() - start


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
