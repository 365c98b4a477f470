"""List every told answer that holds a number, with the print and the people that bear it out.

The print is qacap's own reading, which can be wrong. Look at the photo if nobody agrees.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from qacap.data import parse_split
from qacap.errors import QacapError
from qacap.evaluation.evaluate import Evaluation
from qacap.evaluation.rows import PhotoRow
from qacap.language.claims import values_in
from qacap.metrics.vqa import normalised
from qacap.models.checkpoint import DEFAULT_PAIR


def told(row: PhotoRow) -> str:
    return row.caption if row.told is None else row.told


def witnesses(row: PhotoRow) -> tuple[list[str], int]:
    """The lines that hold the answer's numbers, if all are read, and the people who give all."""
    numbers = values_in(normalised(told(row)))
    lines = [line for line in row.reading if numbers & values_in(normalised(line))]
    is_read = numbers <= values_in(" ; ".join(map(normalised, lines)))
    return lines * is_read, sum(numbers <= values_in(normalised(each)) for each in row.references)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--split", type=click.Choice(["dev", "test"]), default="test")
@click.option("--model", "models", multiple=True, default=DEFAULT_PAIR, show_default=True)
@click.option("--limit", type=click.IntRange(1), help="Few questions: a check that it runs.")
def main(data: Path, split: str, models: Sequence[str], limit: int | None) -> None:
    logging.getLogger("qacap").addHandler(logging.StreamHandler())
    evaluation = Evaluation(data, parse_split(split), limit=limit, task="questions")
    try:
        _, rows = evaluation.run_with_rows({model: [model] for model in models})
    except QacapError as error:
        raise click.ClickException(str(error)) from None
    for model in models:
        own, counts = [row for row in rows if row.system == model], Counter[str]()
        for row in (row for row in own if values_in(normalised(told(row)))):
            lines, people = witnesses(row)
            counts.update(told=1, unread=int(not lines), unsaid=int(not people))
            click.echo(f"{row.image}: {row.question}\n  Told: {row.message}")
            click.echo(f"  Print: {' | '.join(lines) or 'NONE'}")
            click.echo(f"  People who give the number: {people or 'NONE'} of {len(row.references)}")
        click.echo(
            f"{model} told a number for {counts['told']} of {len(own)} questions. Of those, "
            f"{counts['unread']} are not in the print, and nobody gave {counts['unsaid']}.\n"
        )


if __name__ == "__main__":
    main()
