"""What a blind user is told of blind people's photos, medicine packs and cartons.

Captions and readings come from the cache, so a second run takes seconds. The packs are scored
against medicine_packs.csv, which is model-labelled: a model transcribed the photos without seeing
qacap's reading of them. A strength is listed where its unit is printed too.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

import click
from tqdm import tqdm

from qacap.caption import Caption
from qacap.data import parse_split, read_split
from qacap.engine import Checker, Engine, Request
from qacap.evaluation.rightness import is_right
from qacap.evidence.gathering import gather_evidence
from qacap.language.claims import FIGURE
from qacap.language.speech import spoken
from qacap.language.words import folded, frequency, is_ordinary
from qacap.metrics.vocabulary import find_mentions, supported_objects
from qacap.models.checkpoint import UNTUNED
from qacap.safety.flaws import likely
from qacap.safety.message import doubt_of
from qacap.safety.witnesses import is_in
from qacap.tables import Table
from scripts.measure.counts import count

_PACKS = Path(__file__).with_name("medicine_packs.csv")
# Also model-labelled: a finger or the carton's angle hides some or all of the brand.
_BRAND_HIDDEN = {89, 91, 95, 96, 98, 99, 103, 104, 111, 116, 119, 120}
_WRONG_CAPTION = "A thick book with a white cover lying on a wooden table."

_ASKS_WHAT_IT_IS = re.compile(
    r"\bwhat(?:'?s| is| are) (?:in )?(?:this|that|these|it)\b(?! (?:say|set|on|screen|colou?r))|"
    r"\bwhat (?:this|that|it|these)(?: \w+)? (?:is|are)\b|\bwhat (?:kind|type|sort) of|"
    r"\bwhat (?:item|product|object)|\bidentify",
    re.I,
)
# "Move the phone back" does not name a phone.
_QACAPS_OWN_WORDS = re.compile(
    r"the phone(?= (?:still|back|left|right|up|down|upright)\.)|I can(?:not)? |with a person\.|"
    r"(?:a|the) light\b|A finger may|(?:more|Some|of|any) text"
)
# What people write of a photo on which the warning is in place.
_WARRANTS = {
    "medicine": r"medic|pill|tablet|capsule|drug|prescri|vitamin|supplement|\d ?mg|cough|ointment|"
    r"inhaler|insulin|glucose|blood|thermometer|aspirin|ibuprofen|tylenol|pain|drops",
    "money": r"money|cash|dollar|\bbills?\b|coin|currency|euro|pounds? note|price|receipt|[$£€]|"
    r"(?:credit|debit|bank|gift) card|cheque|coupon|cents?\b",
}
_STRENGTH = re.compile(rf"{FIGURE} (?:milligram|microgram|international unit|percent)s?")

Figures = dict[str, Sequence[bool]]


def tell(model: str | None, photos: Sequence[Path]) -> list[Caption]:
    if model:
        rows = Engine([model], cache=True).rows(map(Request, tqdm(photos, mininterval=10)))
        return [row.caption for row in rows]
    check = Checker(UNTUNED)
    return [check(Caption(_WRONG_CAPTION), gather_evidence(each)) for each in tqdm(photos)]


def words_of(text: str) -> set[str]:
    return {
        each.removesuffix("s") for each in re.findall(r"[^\W_]+", folded(text).replace("'", ""))
    }


def measure_messages(
    told: Sequence[Caption], questions: Sequence[Any], references: Sequence[Sequence[str]]
) -> Figures:
    """The questions are in VizWiz-VQA's layout. No message was made with its question."""
    names, answerable, scraps, needless = [], [], [], []
    for caption, asked, written in zip(told, questions, references, strict=True):
        message, answers = caption.message or "", [each["answer"] for each in asked["answers"]]
        agreed = {each for each, people in Counter(answers).items() if people >= 2}
        agreed = {each for each in agreed if not each.startswith(("unanswerable", "unsuitable"))}
        if _ASKS_WHAT_IT_IS.search(asked["question"]):
            heard = words_of(_QACAPS_OWN_WORDS.sub(" ", message))
            names.append(any(words_of(each) <= heard for each in agreed))
            answerable += names[-1:] * bool(agreed)
        of_people = " ".join([*written, asked["question"], *answers])
        unknown = (e for e in re.findall(r"\w*[^\W\d]\w*", message) if not is_ordinary(e))
        scraps.append(any(frequency(e) < 3 and words_of(e) - words_of(of_people) for e in unknown))
        warned = (e for e in _WARRANTS if e in message and "Check with a person" in message)
        needless.append(any(not re.search(_WARRANTS[each], of_people, re.I) for each in warned))
    return {
        "Asked what it is: names what two people answered": names,
        "The same, where two people could answer": answerable,
        "Holds a non-word": scraps,
        "Warns needlessly of medicine or money": needless,
    }


def measure_vizwiz(model: str, folder: Path, split: str, show: bool) -> Figures:
    name = "val" if split == "dev" else split
    questions = json.loads((folder / "questions" / f"{name}.json").read_text("utf-8"))
    captions = {photo.path.name: photo.captions for photo in read_split(folder, parse_split(split))}
    references = [captions.get(each["image"], ()) for each in questions]
    told = tell(model, [folder / name / each["image"] for each in questions])
    for asked, caption in zip(questions, told, strict=True) if show else ():
        click.echo(f"{asked['image']}: {caption.message}")
    click.echo(f"The median message has {median(len(str(c.message).split()) for c in told)} words.")

    grades: dict[str, list[bool]] = {}
    for caption, written in zip(told, references, strict=True):
        grade = "withheld" if caption.verdict == "withhold" else doubt_of(caption).strip(" :")
        if written:
            printed = [line.text for line in caption.reading.lines] if caption.reading else []
            right = is_right(caption.text, written, printed)
            grades.setdefault(f"Right captions, of those {grade or 'plain'!r}", []).append(right)
    for caption, asked, written in zip(told, questions, references, strict=True):
        if look := re.search(r"It looks like (?:an? |the )?([^.]+)\.", caption.message or ""):
            of_people = ". ".join([*written, *(each["answer"] for each in asked["answers"])])
            objects = {each.term.object for each in find_mentions(look[1])}
            named = is_in(look[1], [of_people]) or bool(objects & supported_objects(of_people))
            grades.setdefault("Looks that a person named too", []).append(named)
    return measure_messages(told, questions, references) | dict(sorted(grades.items()))


def rows_of(table: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(table.read_text("utf-8").splitlines()))


def says(caption: Caption, choices: str) -> bool:
    return any(is_in(spoken(each), [caption.message or ""]) for each in choices.split("|"))


def measure_packs(model: str | None, folder: Path, show: bool) -> Figures:
    rows = rows_of(_PACKS)
    packs = list(zip(rows, tell(model, [folder / "test" / r["image"] for r in rows]), strict=True))
    for row, caption in packs if show else ():
        click.echo(f"{row['image']}: {caption.message}")

    def has_wrong_strength(row: dict[str, str], caption: Caption) -> bool:
        told = _STRENGTH.findall(caption.message or "")
        return not all(is_in(each, map(spoken, row["strengths"].split("|"))) for each in told)

    def is_warned(message: str) -> bool:
        return "medicine" in message and "Check with a person" in message

    def seen_as_turned(turned: str) -> list[bool]:
        return ["rotation" in likely(c.flaws) for row, c in packs if row["turned"] == turned]

    return {
        "Packs: name told": [says(c, row["names"]) for row, c in packs],
        "Packs: strength told": [says(c, row["strengths"]) for row, c in packs if row["strengths"]],
        "Packs: a wrong strength told": [has_wrong_strength(*each) for each in packs],
        "Packs: medicine warning": [is_warned(c.message or "") for _, c in packs],
        "Turned packs seen as turned": seen_as_turned("yes"),
        "Upright packs seen as turned": seen_as_turned("no"),
    }


def measure_cartons(model: str | None, folder: Path, show: bool) -> Figures:
    rows = [row for row in rows_of(folder / "labels.csv") if row["image"].startswith("test/")]
    told = tell(model, [folder / row["image"] for row in rows])
    for row, caption in zip(rows, told, strict=True) if show else ():
        click.echo(f"{row['image']}: {caption.message}")
    named = {
        int(Path(r["image"]).stem): says(c, r["brand"]) for r, c in zip(rows, told, strict=True)
    }
    return {
        "Cartons: brand told": list(named.values()),
        "Cartons: brand told, where it is in view": [
            named[at] for at in named.keys() - _BRAND_HIDDEN
        ],
    }


@click.command(help=__doc__)
@click.option("--model", help="Left out, every pack gets one wrong caption, which is no help.")
@click.option("--vizwiz", type=Path, help="Holds photos, with their captions and questions/.")
@click.option("--split", default="test", show_default=True, help="Of the VizWiz photos.")
@click.option("--medicines", type=Path, help="Holds test/, with the packs.")
@click.option("--groceries", type=Path, help="Holds labels.csv and test/, with the cartons.")
@click.option("--show", is_flag=True, help="Print each message too.")
def main(
    model: str | None,
    vizwiz: Path | None,
    split: str,
    medicines: Path | None,
    groceries: Path | None,
    show: bool,
) -> None:
    if vizwiz and not model:
        raise click.UsageError("--vizwiz needs --model.")
    figures = measure_vizwiz(model, vizwiz, split, show) if model and vizwiz else {}
    figures |= measure_packs(model, medicines, show) if medicines else {}
    figures |= measure_cartons(model, groceries, show) if groceries else {}
    rows = [[name, count(happened)] for name, happened in figures.items()]
    click.echo(
        Table(model or "With a wrong caption", ["Measure", "Photos (95% interval)"], rows).as_text()
    )


if __name__ == "__main__":
    main()
