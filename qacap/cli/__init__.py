"""The `qacap` command. Commands import torch and gradio only when they run."""

import atexit
import gc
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
from qacap.cli.caption import ask, caption
from qacap.cli.evaluate import evaluate, reproduce, table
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
        except click.BadParameter as error:
            raise _in_plain_words(error) from None
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (QacapError, OSError) as error:
            raise click.ClickException(str(error)) from None


def _in_plain_words(error: click.BadParameter) -> click.UsageError:
    """click's own words for a number out of range are "not in the range 0<=x<=1"."""
    option = error.param
    is_missing = isinstance(error, click.MissingParameter)
    if is_missing or not option or not isinstance(option.type, click.IntRange | click.FloatRange):
        return error
    allowed = option.type
    limits = [
        f"{words} {limit:,}"
        for words, limit in [
            ("more than" if allowed.min_open else "at least", allowed.min),
            ("less than" if allowed.max_open else "at most", allowed.max),
        ]
        if limit is not None
    ]
    kind = "a whole number" if isinstance(allowed, click.IntRange) else "a number"
    return click.UsageError(f"{option.opts[0]} must be {kind}, {' and '.join(limits)}.", error.ctx)


@click.group(
    cls=_ReportsErrors,
    commands=[
        serve,
        caption,
        ask,
        alt,
        noise,
        train,
        calibrate,
        evaluate,
        table,
        reproduce,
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
    # torch brings very many lasting objects. Python would search them for garbage many times while
    # they are imported, and again as it ends.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    # qacap has its own, higher, limit on pixels.
    warnings.simplefilter("ignore", DecompressionBombWarning)
