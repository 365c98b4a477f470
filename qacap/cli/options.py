"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import click

from qacap.photos.noise import KINDS, MAX_SEED, is_own_noise, load_noise
from qacap.safety.policy import Policy, Thresholds

_Command = TypeVar("_Command", bound=Callable[..., Any])

MODEL_HELP = (
    "A shipped model, a checkpoint folder, hf:REPO, py:FILE.py:NAME, api:MODEL@URL or file:PATH. "
    "NAME= in front names it."
)


class NoiseChoice(click.Choice[str]):
    """One of the choices in any letter case, or the operator's own noise, which this loads."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return load_noise(value) if is_own_noise(value) else super().convert(value, param, ctx)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return f"[{'|'.join(self.choices)}|py:FILE.py:NAME]"


noise_kind = NoiseChoice(KINDS, case_sensitive=False)
severity = click.option(
    "--severity",
    type=click.FloatRange(0, 1),
    metavar="S",
    help="From 0 (mild) to 1 (harsh). Left out, it is drawn from the noise's range.",
)
seed = click.option(
    "--seed",
    type=click.IntRange(0, MAX_SEED),
    default=0,
    metavar="N",
    help="Combined with each photo's pixels to draw its noise.",
)
task = click.option(
    "--task",
    type=click.Choice(["captions", "questions"], case_sensitive=False),
    default="captions",
    help="Captions of the photos, or answers to their owners' questions.  [default: captions]",
)
prompt = click.option(
    "--prompt", metavar="TEXT", help="The instruction for base, hf: and api: models."
)
cache = click.option(
    "--no-cache",
    "cache",
    flag_value=False,
    default=True,
    help="Caption every photo afresh, and keep nothing of it in the cache.",
)
meteor = click.option(
    "--meteor", is_flag=True, help="Add METEOR, which needs Java and pycocoevalcap."
)
spice = click.option("--spice", is_flag=True, help="Add SPICE, which also needs Stanford CoreNLP.")


def models(text: str, required: bool = False) -> Callable[[_Command], _Command]:
    """`--model`, which may be repeated. `text` follows the help on how a model is named."""
    text = f"{MODEL_HELP} {text}"
    return click.option(
        "--model", "models", multiple=True, required=required, metavar="NAME", help=text
    )


def as_json(text: str = "Print one JSON object.") -> Callable[[_Command], _Command]:
    return click.option("--json", "as_json", is_flag=True, help=text)


_POLICY_HELP = {
    "withhold_below": f"Withhold below this confidence.  [default: {Thresholds.withhold_below}]",
    "show_from": f"Hedge below this confidence.  [default: {Thresholds.show_from}]",
    "error_rate": "Derive both thresholds from this tolerated share of wrong captions.",
}


def policy(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that set the verdict, and pass them on as one `policy`."""

    @wraps(command)
    def with_policy(**values: Any) -> None:
        chosen = {name: values.pop(name) for name in _POLICY_HELP}
        command(**values, policy=Policy.parse(chosen, "Thresholds"))

    decorated: Callable[..., None] = with_policy
    for name, text in reversed(_POLICY_HELP.items()):
        decorated = click.option(
            f"--{name.replace('_', '-')}",
            type=click.FloatRange(0, 1),
            metavar="P",
            envvar=f"QACAP_{name.upper()}",
            help=text,
        )(decorated)
    return decorated
