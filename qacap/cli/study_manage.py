"""The `qacap study` commands that control a running study and its raters."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path

import click

from qacap.cli import options
from qacap.cli.serve import database_file
from qacap.errors import SettingError

_name = click.argument("name")
_rater = click.option(
    "--rater",
    required=True,
    metavar="ID",
    help="Their ID, or the hash that lists and exports show.",
)
_file = click.Path(dir_okay=False, path_type=Path)


def _state_command(action: str, summary: str) -> click.Command:
    @click.command(action, help=summary)
    @_name
    @database_file
    def command(name: str, db: Path) -> None:
        from qacap.database.sqlite_file import SqliteFile
        from qacap.study.management.control import ACTIONS, set_state

        click.echo(set_state(SqliteFile.existing(db), name, ACTIONS[action]))

    return command


@click.command()
@_name
@click.option("--rater", metavar="ID", help="Show only the rater who has this ID or hash.")
@database_file
@options.as_json("Print a JSON list, with one object a rater.")
def raters(name: str, rater: str | None, db: Path, as_json: bool) -> None:
    """List each rater's progress, time, attention checks and agreement with the others."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.management.participation import study_progress
    from qacap.study.management.prolific import prolific_ids
    from qacap.study.management.roster import look_up_rater, roster, roster_table
    from qacap.study.snapshot import read_records

    database = SqliteFile.existing(db, read_only=True)
    records = read_records(database, name)
    listed = roster(records, look_up_rater(database, name, rater) if rater else None)
    if as_json:
        click.echo(json.dumps([asdict(each) for each in listed]))
        return
    progress = study_progress(records)
    sentences = f"The study is {records.study.state}. {progress.explanation}"
    explanation = textwrap.fill(sentences, 100, break_on_hyphens=False)
    click.echo(f"{progress.table.as_text()}\n{explanation}\n")
    click.echo(roster_table(listed, prolific_ids(database, records.study)).as_text())


@click.command()
@_name
@_rater
@click.option("--reason", default="", help="Why, for the list of raters.")
@database_file
def exclude(name: str, rater: str, reason: str, db: Path) -> None:
    """Leave one rater out of the report. Their answers are kept, and their items go to others."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.management.roster import exclude_rater

    click.echo(exclude_rater(SqliteFile.existing(db), name, rater, reason))


@click.command()
@_name
@_rater
@database_file
def include(name: str, rater: str, db: Path) -> None:
    """Use an excluded rater's answers again."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.management.roster import include_rater

    click.echo(include_rater(SqliteFile.existing(db), name, rater))


@click.command()
@_name
@_rater
@database_file
def erase(name: str, rater: str, db: Path) -> None:
    """Erase all that one rater did in a study, for good. Their items go to other raters."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.management.roster import erase_rater

    done = erase_rater(SqliteFile.existing(db), name, rater)
    click.echo(f"Erased the rater from {name}, with their answers to {done} of its items.")


@click.command()
@_name
@click.option(
    "--submissions",
    type=_file,
    help="Prolific's export. Returned, timed-out and rejected submissions free their places.",
)
@click.option("--approve", type=_file, help="Write the IDs to approve to this file, one a line.")
@click.option("--review", type=_file, help="Write the IDs to review, with reasons, to this CSV.")
@click.option("--force", is_flag=True, help="Replace those files if they exist.")
@database_file
def prolific(
    name: str,
    submissions: Path | None,
    approve: Path | None,
    review: Path | None,
    force: bool,
    db: Path,
) -> None:
    """Sort a study's Prolific participants into those to approve and those to review."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.exports.formats import refuse_to_overwrite
    from qacap.study.management.prolific import apply_submissions, payment_lists
    from qacap.study.management.roster import roster
    from qacap.study.snapshot import read_records

    outputs = [each for each in (approve, review) if each]
    others = [each.resolve() for each in (db, submissions) if each]
    if len({*others, *(each.resolve() for each in outputs)}) < len(others) + len(outputs):
        raise SettingError("Give --approve and --review each a file of its own.")
    for output in outputs:
        refuse_to_overwrite(output, force)
    database = SqliteFile.existing(db, read_only=not submissions)
    if submissions:
        click.echo(apply_submissions(database, name, submissions))
    records = read_records(database, name, with_answers=False)
    lists = payment_lists(database, records.study, roster(records))
    for file, content in ((approve, lists.approval_text()), (review, lists.review_csv())):
        if file:
            file.write_bytes(content)
    click.echo(f"To approve: {len(lists.approve):,}. To review: {len(lists.review):,}.")


@click.command("delete-ids")
@_name
@database_file
def delete_ids(name: str, db: Path) -> None:
    """Delete a study's raw Prolific IDs for good, once people are paid. The answers stay."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.management.prolific import delete_raw_ids

    click.echo(delete_raw_ids(SqliteFile.existing(db), name))


@click.command()
@_name
@click.option("--rater", required=True, metavar="ID", help="Their own ID.")
@database_file
def link(name: str, rater: str, db: Path) -> None:
    """Print a new link for a rater who has lost their key. The old key stops working."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.management.roster import renew_link

    click.echo(renew_link(SqliteFile.existing(db), name, rater))


@click.command()
@_name
@click.option("--completion-code", metavar="CODE", help="Shown to raters who finish.")
@click.option("--no-consent-code", metavar="CODE", help="Shown to those who do not consent.")
@database_file
def codes(name: str, completion_code: str | None, no_consent_code: str | None, db: Path) -> None:
    """Show, add or correct Prolific's codes. An empty one is removed."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.management.control import set_codes

    click.echo(set_codes(SqliteFile.existing(db), name, completion_code, no_consent_code))


@click.command()
@_name
@click.option("--force", is_flag=True, help="Delete it even if it has answers.")
@database_file
def delete(name: str, force: bool, db: Path) -> None:
    """Erase a whole study for good."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.management.control import delete_study

    click.echo(delete_study(SqliteFile.existing(db), name, with_answers=force))


COMMANDS = [
    _state_command("pause", "Hand out no more items for now. Raters keep their places."),
    _state_command("reopen", "Let raters carry on in a paused or closed study."),
    _state_command("close", "End a study. Raters in mid-task finish with what they have done."),
    raters,
    exclude,
    include,
    erase,
    link,
    codes,
    delete,
    prolific,
    delete_ids,
]
