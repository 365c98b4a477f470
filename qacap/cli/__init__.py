"""The `qacap` command. Commands import torch and gradio only when they run."""

import io
import logging
import os
import sys
import warnings
from typing import Any

import click
from PIL.Image import DecompressionBombWarning

from qacap.cli.agreement import agreement
from qacap.cli.alt import alt
from qacap.cli.calibrate import calibrate
from qacap.cli.caption import caption
from qacap.cli.evaluate import evaluate
from qacap.cli.noise import noise
from qacap.cli.score import score
from qacap.cli.serve import serve
from qacap.cli.space import space
from qacap.cli.study import study
from qacap.cli.train import train
from qacap.errors import QacapError, SettingError
from qacap.version import VERSION


class _ReportsErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SettingError as error:
            raise click.UsageError(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (QacapError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=_ReportsErrors,
    commands=[
        serve,
        caption,
        alt,
        noise,
        train,
        calibrate,
        evaluate,
        score,
        study,
        agreement,
        space,
    ],
)
@click.version_option(VERSION, prog_name="qacap")
def main() -> None:
    """See whether an image captioner can be trusted with a blind person's photo."""
    # Windows writes redirected output in a code page that lacks most of the world's letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    log = logging.getLogger("qacap")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # qacap has its own, higher, limit on pixels.
    warnings.simplefilter("ignore", DecompressionBombWarning)
