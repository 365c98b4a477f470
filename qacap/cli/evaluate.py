"""`qacap evaluate`."""

from collections.abc import Sequence
from pathlib import Path

import click

from qacap.cli import options
from qacap.data import has_split, parse_split
from qacap.errors import QacapError, SettingError
from qacap.files import short_hash
from qacap.models.loading import check_model
from qacap.photos.noise import KINDS, Noise


@click.command()
@click.option(
    "--model",
    "models",
    multiple=True,
    required=True,
    metavar="NAME",
    help=f"{options.MODEL_HELP} Repeat it to compare several.",
)
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A captioned data set's folder.",
)
@click.option("--split", metavar="NAME", help="train, dev or test.  [default: test, or else dev]")
@click.option(
    "--noise",
    "kinds",
    multiple=True,
    default=["none"],
    type=click.Choice(["none", *KINDS], case_sensitive=False),
    help="Repeat it for several.",
)
@click.option(
    "--severity",
    "severities",
    multiple=True,
    type=click.FloatRange(0, 1),
    metavar="S",
    help="From 0 to 1. Repeat it for a curve. Left out, it is drawn for each photo.",
)
@options.seed
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Use at most N photos.")
@click.option("--meteor", is_flag=True, help="Add METEOR, which needs Java and pycocoevalcap.")
@click.option("--spice", is_flag=True, help="Add SPICE, which also needs Stanford CoreNLP.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the results, charts and captions. A run with one resumes.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the result file's content.")
def evaluate(
    models: Sequence[str],
    data: Path,
    split: str | None,
    kinds: Sequence[str],
    severities: Sequence[float],
    seed: int,
    limit: int | None,
    meteor: bool,
    spice: bool,
    output: Path | None,
    as_json: bool,
) -> None:
    """Caption a data set with each model, and score the captions."""
    for model in models:
        check_model(model)
    if severities and set(kinds) == {"none"}:
        raise SettingError("--severity needs --noise.")
    noises = dict.fromkeys(
        None if kind == "none" else Noise(kind, severity, seed)
        for kind in kinds
        for severity in severities or (None,)
    )
    chosen = parse_split(split or ("test" if has_split(data, "test") else "dev"))
    if output:
        output.mkdir(parents=True, exist_ok=True)

    from qacap.evaluation.evaluate import Evaluation
    from qacap.evaluation.tables import caption_table, full_table
    from qacap.ui.pages.results.reliability import write_charts

    log_folder = output / "captions" if output else None
    evaluation = Evaluation(data, chosen, list(noises), limit, meteor, spice, log_folder)
    results = evaluation.run({model: [model] for model in models})
    if as_json:
        click.echo(results.model_dump_json())
    else:
        click.echo("\n\n".join(full_table(each).as_text() for each in results.slices))
        if (whole := caption_table(results)).rows:
            click.echo(f"\n{whole.as_text()}")
        click.echo(f"\nThe {chosen} split. Brackets are 95% intervals; differences are paired.")
        if results.note:
            click.echo(results.note)
        click.echo(f"Signature: {results.signature}")
    if output:
        asked = short_hash(f"{results.systems} {results.signature} {noises} {meteor} {spice}")
        results.write(file := output / f"{results.data}-{chosen}-{asked}.json")
        write_charts(results, charts := file.with_suffix(".html"))
        click.echo(f"Wrote {file}, and its reliability diagrams to {charts}", err=True)
    if results.unreadable:
        raise QacapError(
            f"Scored without {len(results.unreadable)} unreadable photo(s), named above."
        )
