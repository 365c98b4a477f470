"""Score the default pair's answers beside four large models', for the results page."""

import logging
from pathlib import Path

import click

from qacap.data import parse_split
from qacap.errors import QacapError
from qacap.evaluation.evaluate import Evaluation
from qacap.evaluation.report import summarise
from qacap.evaluation.results import SHIPPED_RESULTS
from qacap.models.checkpoint import DEFAULT_PAIR

# Each model's name in the tables, and in the file of answers.
_LARGE = {
    "PaliGemma-3B": "paligemma-3b-mix-448",
    "MiniCPM-V-2.6": "MiniCPM-V-2_6",
    "Llama-3.2-11B": "Llama-3.2-11B-Vision-Instruct",
    "LLaVA-1.6-7B": "llava-v1.6-mistral-7b-hf",
}
_TITLE = "Blind people’s questions: the default pair beside four large models"
_NOTE = (
    "The pair has 0.5 billion weights, and its figures are of what a user is told. The large "
    "models have 3 to 11 billion, and their answers were published by Karamolegkou et al. (2025). "
    "A right answer in other words counts as wrong, which is hard on Llama, since it often writes "
    "a sentence. The questions and people’s answers are from VizWiz-VQA (Gurari et al. 2018). "
    "Both sources are under CC BY 4.0. These are some of VizWiz’s val photos, so the figures do "
    "not compare with its leaderboard."
)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--split", type=click.Choice(["dev", "test"]), default="test")
@click.option("--limit", type=click.IntRange(1), help="Few questions: a check that it runs.")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default=SHIPPED_RESULTS / "15-questions.json",
)
def main(data: Path, split: str, limit: int | None, output: Path) -> None:
    logging.getLogger("qacap").addHandler(logging.StreamHandler())
    file = data / "questions" / "large-models.csv"
    systems = {model: [model] for model in DEFAULT_PAIR}
    systems |= {name: [f"{name}=file:{file}#{system}"] for name, system in _LARGE.items()}
    try:
        results = Evaluation(data, parse_split(split), limit=limit, task="questions").run(systems)
    except QacapError as error:
        raise click.ClickException(str(error)) from None
    note = f"{_NOTE} {results.note}".strip()
    results.model_copy(update={"title": _TITLE, "note": note}).write(output)
    click.echo(summarise(results))


if __name__ == "__main__":
    main()
