"""Downloading a base model, in a way that lets a page show how far that has got."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from huggingface_hub.utils.tqdm import tqdm

# The hub keeps several bars. This one counts the bytes of all the files.
_BYTES_BAR = "huggingface_hub.snapshot_download"


@dataclass
class Download:
    """One model's download. Its `total` of bytes grows as each file begins."""

    repo: str
    received: int = 0
    total: int = 0


_running: list[Download] = []


def running_download() -> Download | None:
    """The download that is going on now, if there is one."""
    return next(iter(_running), None)


@contextmanager
def watched_download(repo: str) -> Iterator[type[tqdm]]:
    """Yield a `tqdm_class` for the hub, which reports to `running_download` as well."""
    download = Download(repo)

    class WatchedBar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            self.counts_bytes = options.get("name") == _BYTES_BAR
            super().__init__(*arguments, **options)  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            # Counted here, because a bar that is not drawn counts nothing.
            if self.counts_bytes:
                download.received += int(n or 0)
                download.total = self.total

    _running.append(download)
    try:
        yield WatchedBar
    finally:
        _running.remove(download)
