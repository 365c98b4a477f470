"""Checking an exported folder: its hashes, and that its report follows from its judgements."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from qacap.errors import QacapError
from qacap.evaluation.reproduction import Reproduction, differences_of, numbers_in, version_notes
from qacap.files import MAX_JSON_BYTES, read_limited, read_versioned
from qacap.study.catalogue import Study
from qacap.study.design import StudySettings
from qacap.study.exports.formats import MANIFEST, VERSION
from qacap.study.protocol import Protocol
from qacap.study.reporting.study_report import build_report
from qacap.study.snapshot import (
    WHOLE_ITEM,
    FrozenCaption,
    Judge,
    Rater,
    Rating,
    Records,
    StoredAnswers,
    StudyItem,
    System,
)

MATERIALS = "study.json"
# The parts of a report that hold figures.
_CHECKED = ("judgements", "automatic_ties", "questions", "judges")


def materials(records: Records) -> bytes:
    """All that was there to be rated. The rows hold only what was."""
    items = [(each.id, each.a.id, each.b and each.b.id, each.identical) for each in records.items]
    captions = list(map(asdict, records.captions))
    return json.dumps({"format_version": VERSION, "captions": captions, "items": items}).encode()


def export_command(study: str) -> str:
    return f"qacap study export {study} --output FOLDER"


def judge_file(number: int) -> str:
    return f"model-labelled-{number}.jsonl"


def reproduce_study(folder: Path) -> Reproduction:
    """Work a study's report out again from the judgements in its exported folder."""
    manifest = read_versioned(folder / MANIFEST, "export", VERSION)
    if not (folder / MATERIALS).exists():
        raise QacapError(f"{folder} has no {MATERIALS}, so it cannot be checked. Export it again.")
    stored = read_versioned(folder / "report.json", "report", VERSION)
    try:
        changes = list(_changed_files(folder, manifest["sha256"]))
        again = json.loads(build_report(_records(folder, manifest, stored["judges"])).as_json())
        before, now = (dict(_figures(each)) for each in (stored, again))
    except (LookupError, ValueError, TypeError, AttributeError):
        raise QacapError(f"The files in {folder} are no longer as qacap wrote them.") from None
    return Reproduction(
        folder / "report.json",
        export_command(manifest["study"]),
        len(before),
        changes + differences_of(before, now, tolerance=1e-6),
        version_notes(manifest.get("versions", {})),
    )


def _changed_files(folder: Path, hashes: Mapping[str, str]) -> Iterator[str]:
    present = {each.relative_to(folder).as_posix() for each in folder.rglob("*") if each.is_file()}
    for name, recorded in hashes.items():
        if name not in present:
            yield f"{name} is missing."
        elif hashlib.sha256(read_limited(folder / name, MAX_JSON_BYTES)).hexdigest() != recorded:
            yield f"{name} has changed since it was written."


def _figures(report: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for part in _CHECKED:
        if part == "questions":
            for question in report[part]:
                yield from numbers_in(f"{question['measure']['id']}:", question["groups"])
        else:
            yield from numbers_in(part, report[part])


def _records(
    folder: Path, manifest: Mapping[str, Any], judges: Sequence[Mapping[str, Any]]
) -> Records:
    frozen = read_versioned(folder / MATERIALS, "export", VERSION)
    listed = TypeAdapter(list[FrozenCaption]).validate_python(frozen["captions"])
    captions = {each.id: each for each in listed}
    items = {
        key: StudyItem(key, captions[a].view, captions[a], captions.get(b), identical)
        for key, a, b, identical in frozen["items"]
    }
    protocol = Protocol.model_validate(manifest["protocol"])
    settings = StudySettings.model_validate(manifest["settings"])

    def ratings_in(name: str) -> list[Rating]:
        rows = map(json.loads, read_limited(folder / name, MAX_JSON_BYTES).splitlines())
        rated = [row for row in rows if row["status"] == "rated"]
        return list(_ratings(rated, protocol, items, StoredAnswers([], captions)))

    ratings = ratings_in("judgements.jsonl")
    return Records(
        Study(0, manifest["study"], "", "", "", protocol, settings, 0, "", manifest["state"]),
        systems=[System(**each) for each in manifest["systems"]],
        photos=list({each.view.photo.id: each.view.photo for each in listed}.values()),
        views=list({each.view.id: each.view for each in listed}.values()),
        captions=listed,
        items=list(items.values()),
        raters=list(dict.fromkeys(each.rater for each in ratings)),
        ratings=ratings,
        answers=ratings[0].stored if ratings else StoredAnswers([], captions),
        judges=[
            Judge(each["name"], each["model"], ratings_in(judge_file(number)))
            for number, each in enumerate(judges, 1)
        ],
    )


def _ratings(
    rows: Sequence[Mapping[str, Any]],
    protocol: Protocol,
    items: Mapping[int, StudyItem],
    answers: StoredAnswers,
) -> Iterator[Rating]:
    raters: dict[str, Rater] = {}
    for key, row in enumerate(rows):
        item, group = items[row["item"]], row["rater_group"]
        group = protocol.main_group if group == "model-labelled" else group
        rater = raters.get(row["rater"]) or Rater(
            len(raters), row["rater"], group, "", None, 0, row["flagged"], None, "", False, None
        )
        raters[rater.hash] = rater
        about = {"q": WHOLE_ITEM, "a": item.a.id, "b": item.b.id if item.b else WHOLE_ITEM}
        answers.rows.extend(
            (key, question.id, about[prefix], value)
            for question in protocol.questions
            for prefix in ("ab" if question.per_caption else "q")
            if (value := row.get(f"{prefix}_{question.id}")) is not None
        )
        is_swapped = row.get("first_shown") == "b"
        yield Rating(key, item, rater, group, is_swapped, "", row["seconds"] or 0, 0, answers)
