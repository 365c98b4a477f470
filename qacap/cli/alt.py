"""`qacap alt`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from qacap.cli import options
from qacap.errors import SettingError
from qacap.files import write_atomically
from qacap.models.checkpoint import CONTEXT_MODEL
from qacap.models.loading import parse_live_model
from qacap.safety.policy import Policy

if TYPE_CHECKING:
    from qacap.alt.suggestions import Suggestion

_LONGEST_ADDRESS = 200


@click.command()
@click.argument("file", metavar="PAGE", type=click.Path(True, dir_okay=False, path_type=Path))
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a copy of the page, in which only the alt text has changed.",
)
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The site's top folder, for addresses that start with /.  "
    "[default: the one with _config.yml, or else the page's]",
)
@click.option(
    "--model", default=CONTEXT_MODEL, show_default=True, metavar="NAME", help=options.MODEL_HELP
)
@options.prompt
@options.cache
@options.policy
@options.as_json("One JSON line for each picture.")
def alt(
    file: Path,
    output: Path | None,
    root: Path | None,
    model: str,
    prompt: str | None,
    cache: bool,
    policy: Policy,
    as_json: bool,
) -> None:
    """Suggest alt text for the pictures of a local HTML or Markdown file that lack it."""
    from qacap.alt.addresses import find_root
    from qacap.alt.suggestions import suggest
    from qacap.alt.web_page import WebPage
    from qacap.engine import Engine

    named = parse_live_model(model, prompt)
    if output and output.exists() and output.samefile(file):
        raise SettingError("--output would replace the page itself. Name a copy.")
    page, suggestions = WebPage(file), []
    for each in suggest(
        page, root or find_root(file), lambda: Engine([named], policy, cache=cache)
    ):
        suggestions.append(each)
        if as_json:
            click.echo(_json_line(each))
        elif each.alt:
            click.echo(f"{_place(each)}: {each.alt}")
    left = [each for each in suggestions if not each.alt]
    if left and not as_json:
        click.echo("\nFor a person to write:")
        click.echo("\n".join(f"{_place(each)}: {each.why_withheld}" for each in left))
    texts = {each.picture: each.alt for each in suggestions if each.alt}
    click.echo(
        f"{len(suggestions)} picture(s) lack alt text: {len(texts)} suggested, {len(left)} left "
        "for a person." + (" Check each suggestion against its picture." if texts else ""),
        err=True,
    )
    if output:
        write_atomically(output, page.with_alt_text(texts))
        click.echo(f"Wrote {output}.", err=True)
    if any(each.error for each in suggestions):
        raise SystemExit(1)


def _address(each: "Suggestion") -> str:
    source = each.picture.source
    return f"{source[:30]}…" if len(source) > _LONGEST_ADDRESS else source


def _place(each: "Suggestion") -> str:
    return f"line {each.picture.line}, {''.join(filter(str.isprintable, _address(each)))}"


def _json_line(each: "Suggestion") -> str:
    line = {"image": _address(each), "line": each.picture.line, "context": each.picture.context}
    line |= {"alt": each.alt}
    if each.caption is None:
        return json.dumps(line | {"error": each.error})
    said = {name: getattr(each.caption, name) for name in ("text", "confidence", "verdict")}
    return json.dumps(line | said | {"notice": each.why_withheld or each.caption.notice})
