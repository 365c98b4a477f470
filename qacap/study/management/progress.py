"""A study's size and progress, in the same counts as its report."""

from dataclasses import dataclass

from qacap.database.sqlite_file import SqliteFile
from qacap.study.catalogue import Study, study_names
from qacap.study.protocol import Group
from qacap.study.report.participation import Participation, participation
from qacap.study.report.wording import RATERS, quota_rule
from qacap.study.snapshot import Records, read_records
from qacap.text_table import Table


@dataclass(frozen=True)
class StudyProgress:
    study: Study
    groups: dict[Group, Participation]
    excluded: int
    only_consented: int
    has_several_noises: bool

    @property
    def table(self) -> Table:
        rows = [
            [
                f"{RATERS[group].capitalize()}s",
                f"{each.items_at_quota:,} of {each.items_asked:,}",
                *(f"{n:,}" for n in (each.raters, each.flagged, each.judgements, each.skips)),
            ]
            for group, each in self.groups.items()
        ]
        header = ["Group", "Items at quota", "Raters", "Flagged", "Judgements", "Skips"]
        return Table(f"Progress of {self.study.name}", header, rows)

    @property
    def explanation(self) -> str:
        sentences = [quota_rule(self.study.settings.raters_per_item, len(self.groups))]
        if self.has_several_noises:
            sentences.append(
                "A rater meets each photo under one noise only, so gets only some items."
            )
        if self.excluded or self.only_consented:
            sentences.append(
                f"Not counted above: {self.excluded:,} excluded, and {self.only_consented:,} who "
                "only consented."
            )
        return " ".join(sentences)


def study_progress(records: Records) -> StudyProgress:
    """How far each rater group has got."""
    groups = participation(records)
    worked = {each.rater.id for each in records.omitted_ratings}
    worked |= {each.rater.id for each in records.omitted_skips}
    excluded = sum(bool(each.exclusion) and each.id in worked for each in records.raters)
    active = sum(each.raters for each in groups.values())
    waiting = len(records.raters) - active - excluded
    has_several_noises = len(records.views) > len(records.photos)
    return StudyProgress(records.study, groups, excluded, waiting, has_several_noises)


def list_progress(database: SqliteFile) -> list[StudyProgress]:
    """Every study, newest first."""
    with database.reading() as db:
        names = study_names(db)
    return [study_progress(read_records(database, name, with_answers=False)) for name in names]


def describe_size(database: SqliteFile, study: Study) -> str:
    """A study's size, in a few sentences for the person who has just created or extended it."""
    with database.reading() as db:
        photos, referenced, systems, items, ties = db.execute(
            """select count(*), count(*) filter (where reference_captions != '[]'),
                (select count(*) from systems where study_id = :study),
                (select count(*) from items where study_id = :study),
                (select count(*) from items where study_id = :study and identical)
            from study_photos where study_id = :study""",
            {"study": study.id},
        ).fetchone()
    return (
        f"Photos: {photos}, of which {referenced} have reference captions. Systems: {systems}. "
        f"Items: {items}, of which {ties} are identical pairs and count as ties. "
        f"Raters for each item: {study.settings.raters_per_item}."
    )
