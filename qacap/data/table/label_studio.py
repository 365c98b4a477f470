"""Label Studio's full JSON export, as the rows that its JSON-MIN export has."""

from collections.abc import Iterator
from typing import Any


def is_task(entry: dict[str, Any]) -> bool:
    return isinstance(entry.get("data"), dict) and isinstance(entry.get("annotations"), list)


def task_rows(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A row for each annotation: the task's data, `id`, `annotator` and each control's value."""
    for annotation in _objects(task["annotations"]):
        if annotation.get("was_cancelled"):
            continue
        annotator = annotation.get("completed_by")
        if isinstance(annotator, dict):
            annotator = annotator.get("email") or annotator.get("id")
        answers: dict[str, list[Any]] = {}
        for result in _objects(annotation.get("result")):
            answers.setdefault(str(result.get("from_name")), []).append(result.get("value"))
        yield {"id": task.get("id"), **task["data"], "annotator": annotator, **answers}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
