"""`qacap study`."""

import click

from qacap.cli import study_create, study_manage, study_plan, study_report


@click.group(
    commands=[
        study_plan.plan,
        study_create.create,
        study_plan.simulate,
        study_create.extend,
        *study_manage.COMMANDS,
        study_report.judge,
        study_report.report,
        study_report.export,
    ]
)
def study() -> None:
    """Run a blinded rating study: plan it, create it, share its link, manage it, and report."""
