"""`qacap serve`."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from qacap.cli import options
from qacap.database import DEFAULT_FILE
from qacap.errors import SettingError
from qacap.models.external.file import FileCaptioner
from qacap.models.loading import parse_models
from qacap.models.naming import FILE, parse_model
from qacap.safety.policy import Policy

database_file = click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    default=DEFAULT_FILE,
    show_default=True,
    help="The SQLite file in which studies and judgements are kept.",
)


@click.command()
@click.option("--host", default="127.0.0.1", envvar="GRADIO_SERVER_NAME", show_default=True)
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=7860,
    envvar="GRADIO_SERVER_PORT",
    show_default=True,
)
@database_file
@click.option(
    "--storage",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="QACAP_STORAGE",
    help="A lasting folder, such as a mounted bucket, in which to keep them in place of --db.",
)
@click.option(
    "--storage-lag",
    type=click.IntRange(0, 600),
    default=lambda: 30 if "SPACE_ID" in os.environ else 0,
    envvar="QACAP_STORAGE_LAG",
    metavar="SECONDS",
    help="How late that folder can upload a file, or show one that another machine wrote. Every "
    "start and erasure waits this long. The default is 30 on a Space, and 0 elsewhere.",
)
@options.models(
    "Give two, to add them to the pages as the first pair. Each file: is offered on the safety "
    "page instead."
)
@click.option(
    "--results",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder that `qacap evaluate --output` wrote, to show in place of the shipped results.",
)
@click.option(
    "--hand-over",
    is_flag=True,
    help="Let visitors send a photo to a person, who answers at /operator/hand-over.",
)
@options.policy
def serve(
    host: str,
    port: int,
    db: Path,
    storage: Path | None,
    storage_lag: int,
    models: Sequence[str],
    results: Path | None,
    hand_over: bool,
    policy: Policy,
) -> None:
    """Start the app."""
    named = parse_models(models)
    ready_made = {m.name: FileCaptioner(m.name, m.target) for m in named if m.prefix == FILE}
    for each in ready_made.values():
        each.read.check_task(answers=False)
    pair = [model for model in models if parse_model(model).prefix != FILE]
    if pair and not len(pair) == len(set(pair)) == 2:
        raise SettingError("Give --model twice, with two different models. A file: does not count.")

    from qacap.evaluation.results import SHIPPED_RESULTS
    from qacap.ui.app import Server

    results = results or SHIPPED_RESULTS
    Server(host, port, db, storage, results, pair, policy, hand_over, storage_lag, ready_made).run()
