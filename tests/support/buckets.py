"""A bucket as two machines see it, and a clock that lets minutes pass at once."""

from collections.abc import Callable
from pathlib import Path


class Clock:
    """Stands in for the `time` module. `each_second` is what the world does during a sleep."""

    def __init__(self) -> None:
        self.now = 0.0
        self.each_second: Callable[[], object] = lambda: None

    def monotonic(self) -> float:
        return self.now

    def sleep(self, seconds: float) -> None:
        for _ in range(round(seconds)):
            self.now += 1
            self.each_second()


class LaggingBucket:
    """Two folders. What is written to or deleted from one reaches the other some seconds later."""

    def __init__(self, root: Path, delay: Callable[[], float]) -> None:
        self.mounts = root / "old", root / "new"
        self._delay = delay
        self._known: dict[Path, dict[str, bytes]] = {mount: {} for mount in self.mounts}
        self._on_the_way: dict[Path, tuple[float, bytes | None]] = {}
        for mount in self.mounts:
            mount.mkdir()

    def sync(self, now: float) -> None:
        for mount, other in (self.mounts, self.mounts[::-1]):
            known, present = self._known[mount], {f.name: f.read_bytes() for f in mount.iterdir()}
            for name in sorted(known.keys() | present.keys()):
                if known.get(name) != present.get(name):
                    self._on_the_way[other / name] = now + self._delay(), present.get(name)
            self._known[mount] = present
        for path, (due, content) in list(self._on_the_way.items()):
            if due <= now:
                del self._on_the_way[path]
                if content is None:
                    path.unlink(missing_ok=True)
                    self._known[path.parent].pop(path.name, None)
                else:
                    path.write_bytes(content)
                    self._known[path.parent][path.name] = content
