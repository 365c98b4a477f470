"""`qacap space`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import click

from qacap.errors import QacapError


@click.group()
def space() -> None:
    """Publish qacap as a Hugging Face Space."""


@space.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--hardware",
    type=click.Choice(["cpu", "zerogpu"]),
    default="cpu",
    show_default=True,
    help="What the Space will run on. A free account can have only ZeroGPU, and must be "
    "verified and 30 days old.",
)
def build(folder: Path, hardware: Literal["cpu", "zerogpu"]) -> None:
    """Write a folder that is ready for `hf upload`."""
    from qacap.space import build_space, publishing_commands

    build_space(folder, hardware)
    click.echo(f"Wrote {folder}. To publish it, set QACAP_SECRET and run these, with your USER:")
    click.echo("\n".join(publishing_commands(folder, hardware)))


@space.command()
@click.argument("storage", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--db", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--server",
    type=int,
    metavar="NUMBER",
    help="Use only this server's files. A warning gives the number when one was left out.",
)
def restore(storage: Path, db: Path, server: int | None) -> None:
    """Rebuild a database from a copy of a server's storage folder."""
    from qacap.database.storage_folder import restoring

    incomplete = db.with_stem(f"{db.stem}-incomplete")
    _refuse_existing(db)
    db.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=db.parent, prefix=".qacap-") as scratch:
        restoration = restoring.restore(storage, rebuilt := Path(scratch, db.name), server)
        if restoration is None:
            of_server = "" if server is None else f" of server {server}"
            raise QacapError(f"{storage} is not a qacap storage folder{of_server}.")
        for note in map(restoring.describe_unfinished, restoration.unfinished):
            click.echo(note, err=True)
        if restoration.losses:
            click.echo("\n".join(restoration.loss_sentences), err=True)
            _refuse_existing(incomplete)
            rebuilt.rename(incomplete)
            raise QacapError(f"{db} was not written. All that is left is in {incomplete}.")
        rebuilt.rename(db)
    click.echo(f"Wrote {db}.")


def _refuse_existing(file: Path) -> None:
    if file.exists():
        raise QacapError(f"{file} exists. Name a new file.")
