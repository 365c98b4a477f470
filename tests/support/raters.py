"""Scripted raters, who go through a study as the pages would take them."""

from collections.abc import Callable

from qacap.database.sqlite_file import SqliteFile
from qacap.study.catalogue import Study
from qacap.study.protocol import Group
from qacap.study.rating.session import RaterSession
from qacap.study.rating.steps import CheckStep, Step, Task

TIE = {"q.preference": "tie"}


def prefer_x(task: Task) -> dict[str, str]:
    return {task.fields[0].name: "a" if task.captions[0].startswith("X") else "b"}


def first_choices(task: Task) -> dict[str, str]:
    form: dict[str, str] = {}
    for field in task.fields:
        first = next(iter(field.choices), "007")
        form |= {f"{field.name}.{first}": "on"} if field.takes_several else {field.name: first}
    return form


def rate_all(
    database: SqliteFile,
    study: Study,
    rater: str,
    answers: Callable[[Task], dict[str, str]] = prefer_x,
    group: Group = "sighted",
    failed_checks: int = 0,
    from_prolific: bool = False,
) -> list[Step]:
    """Every step that the rater is shown, up to and including the last."""
    session = RaterSession(database, study, rater)
    steps = [session.join(group, from_prolific)]
    while isinstance(step := steps[-1], Task | CheckStep):
        if isinstance(step, Task):
            steps.append(session.answer(step.token, answers(step)))
        else:
            right = study.protocol.checks[step.number - 1].answer
            wrong = next(each for each in step.options if each != right)
            given = wrong if step.number <= failed_checks else right
            steps.append(session.answer_check(step.number, given))
    return steps


def let_time_pass(database: SqliteFile) -> None:
    """As if nobody had done anything for years."""
    with database.writing() as db:
        db.execute("update assignments set leased_at = '2000-01-01' where state = 'leased'")
        db.execute("update raters set held_until = '2000-01-01' where held_until is not null")
