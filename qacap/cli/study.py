"""`qacap study`."""

import click

from qacap.cli import study_create, study_manage, study_report


@click.group(
    commands=[
        study_create.create,
        study_create.extend,
        *study_manage.COMMANDS,
        study_report.report,
        study_report.export,
    ]
)
def study() -> None:
    """Run a blinded rating study: create it, share its link, manage it, and report."""
