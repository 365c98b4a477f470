"""Options that several commands share."""

import click

from qacap.noise import KINDS, MAX_SEED

noise_kind = click.Choice(KINDS, case_sensitive=False)
severity = click.option(
    "--severity",
    type=click.FloatRange(0, 1),
    metavar="S",
    help="From 0 (mild) to 1 (harsh). Left out, it is drawn from the paper's range.",
)
seed = click.option(
    "--seed",
    type=click.IntRange(0, MAX_SEED),
    default=0,
    metavar="N",
    help="Combined with each photo's pixels to draw its noise.",
)
