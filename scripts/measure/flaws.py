"""How well each flaw is detected: on synthetic test photos, and against VizWiz's val votes."""

from collections.abc import Sequence
from pathlib import Path

import click
from tqdm import tqdm

from qacap.data.photo import FLAWS
from qacap.evaluation.tables import share
from qacap.evidence.gathering import DataSetEvidence
from qacap.metrics.risk import auroc
from qacap.safety.flaws import LIKELY
from qacap.text_table import Table
from scripts.photos.flawed_views import FlawedView, real_views, synthetic_views


def table(title: str, views: Sequence[FlawedView]) -> Table:
    looks, rows = DataSetEvidence(), []
    found = [looks.get(v.path, v.damage).flaws for v in tqdm(views, title)]
    for flaw in FLAWS:
        outcomes = [(each[flaw], flaw in v.flaws) for each, v in zip(found, views, strict=True)]
        flagged = ([chance >= LIKELY for chance, has in outcomes if has == side] for side in (1, 0))
        counts = [f"{sum(each)} of {len(each)}" for each in flagged]
        rows.append([flaw, share(auroc(outcomes), len(views)), *counts])
    return Table(title, ["Flaw", "AUROC", "Found", "False alarms"], rows)


@click.command(help=__doc__)
@click.option("--data", multiple=True, required=True, type=Path)
@click.option("--vizwiz", required=True, type=Path)
@click.option("--limit", default=200, show_default=True, help="Photos from each folder.")
def main(data: Sequence[Path], vizwiz: Path, limit: int) -> None:
    click.echo(table("Synthetic", list(synthetic_views(data, "test", limit))).as_text())
    click.echo(table("VizWiz val", real_views(vizwiz, "dev")).as_text())


if __name__ == "__main__":
    main()
