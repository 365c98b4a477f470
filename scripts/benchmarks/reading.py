"""How much time the reading adds to the default pair's whole answer for a photo."""

from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter, process_time
from unittest.mock import patch

import click

from qacap.compare import Comparer
from qacap.evidence import gathering
from qacap.evidence.text import read_photo
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.models.encoders.siglip_text import embed_text
from qacap.photos.opening import open_photo
from qacap.reading import PhotoReading
from qacap.tables import Table


@click.command(help=__doc__)
@click.argument("photos", nargs=-1, required=True, type=Path)
@click.option("--cpu-time", is_flag=True, help="Count processor time, as on a busy machine.")
def main(photos: Sequence[Path], cpu_time: bool) -> None:
    clock: Callable[[], float] = process_time if cpu_time else perf_counter
    comparer = Comparer(DEFAULT_PAIR)
    comparer.compare(open_photo(photos[0]).rotate(180))  # the first answer loads the models
    seconds: dict[bool, list[tuple[float, float]]] = {False: [], True: []}
    for photo in map(open_photo, photos):
        start = clock()
        comparer.compare(photo)
        whole = clock() - start
        embed_text.cache_clear()
        with patch.object(gathering, "read_photo", lambda photo: PhotoReading()):
            comparer.compare(photo)
        rest = clock() - start - whole
        seconds[bool(read_photo(photo))].append((whole - rest, rest))
    rows = []
    for has_text, times in seconds.items():
        if times:
            reading, rest = (sum(each) / len(times) for each in zip(*times, strict=True))
            kind = f"{len(times)} {'with' if has_text else 'without'} text"
            rows.append([kind, f"{reading:.1f}", f"{rest:.1f}", f"{reading / rest:.0%}"])
    click.echo(Table("Mean seconds", ["Photos", "Reading", "All else", "Added"], rows).as_text())


if __name__ == "__main__":
    main()
