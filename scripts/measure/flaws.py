"""How well each flaw is found in test photos: real ones, and ones with unseen damage."""

from collections.abc import Sequence
from pathlib import Path

import click
from tqdm import tqdm

from qacap.data.photo import FLAWS
from qacap.evidence.flaw_detector import CURRENT_DETECTOR, known_detectors, load_detector
from qacap.evidence.gathering import gather_evidence
from qacap.metrics.risk import auroc
from qacap.safety.flaws import LIKELY
from qacap.tables import Table, share
from scripts.measure.counts import count
from scripts.photos.flawed_views import (
    UNSEEN_DAMAGE,
    FlawedView,
    low_light_views,
    sound_views,
    spoiled,
    voted_views,
)


def table(title: str, views: Sequence[FlawedView], read: bool = False) -> Table:
    """Each flaw has a row for each earlier detector, and one for what users are now told."""
    rows = []
    evidence = [
        gather_evidence(view.path, view.damage, read) for view in tqdm(views, title, mininterval=10)
    ]
    found = {
        name: [load_detector(name).flaws(each.embedding, each.measures) for each in evidence]
        for name in known_detectors()
        if name != CURRENT_DETECTOR
    } | {"now": [each.flaws for each in evidence]}
    for flaw in FLAWS:
        for name, chances in found.items():
            pairs = zip(chances, views, strict=True)
            outcomes = [(c[flaw], flaw in v.flaws) for c, v in pairs if flaw not in v.unknown]
            flagged = (
                [c >= LIKELY for c, has in outcomes if has == side] for side in (True, False)
            )
            if outcomes:
                rows.append([flaw, name, share(auroc(outcomes), len(views)), *map(count, flagged)])
    return Table(title, ["Flaw", "Detector", "AUROC", "Found", "False alarms"], rows)


@click.command(help=__doc__)
@click.option("--data", multiple=True, type=Path, help="Photos to damage.")
@click.option("--vizwiz", required=True, type=Path)
@click.option("--low-light", type=Path, help="Holds test/dark/ and test/normal/.")
@click.option("--limit", default=200, show_default=True, help="Photos from each folder.")
def main(data: Sequence[Path], vizwiz: Path, low_light: Path | None, limit: int) -> None:
    voted = voted_views(vizwiz, "test") or voted_views(vizwiz, "dev")
    click.echo(table("Blind people's photos", voted, read=True).as_text())
    if sound := sound_views(data, "test", limit):
        click.echo(table("Unseen damage", [*sound[::3], *spoiled(sound, UNSEEN_DAMAGE)]).as_text())
    if low_light:
        dark, lit = low_light_views(low_light / "test")
        click.echo(table("Low light", [*dark[:limit], *lit[:limit]]).as_text())


if __name__ == "__main__":
    main()
