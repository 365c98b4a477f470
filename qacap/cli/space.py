"""`qacap space`."""

from pathlib import Path

import click

from qacap.errors import QacapError


@click.group()
def space() -> None:
    """Publish qacap as a Hugging Face Space."""


@space.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def build(folder: Path) -> None:
    """Write a folder that is ready for `hf upload`."""
    from qacap.space import build_space

    build_space(folder)
    click.echo(f"Wrote {folder}. Its README says what to set, so that judgements are kept.")
    click.echo(f"Upload it with: hf upload USER/qacap {folder} . --repo-type space")


@space.command()
@click.argument("storage", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--db", required=True, type=click.Path(dir_okay=False, path_type=Path))
def restore(storage: Path, db: Path) -> None:
    """Rebuild a database from a copy of a server's storage folder."""
    from qacap.database.storage_folder import StorageFolder

    if db.exists():
        raise QacapError(f"{db} exists. Name a new file.")
    db.parent.mkdir(parents=True, exist_ok=True)
    if not StorageFolder(storage).rebuild(db):
        raise QacapError(f"{storage} is not a qacap storage folder.")
    click.echo(f"Wrote {db}.")
