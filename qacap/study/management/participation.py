"""A study's size and progress. Its report and the operator's pages show the same counts."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

from qacap.database.sqlite_file import SqliteFile
from qacap.study.catalogue import Study, study_names
from qacap.study.protocol import GROUPS, Group
from qacap.study.rating.fields import has_something_to_ask
from qacap.study.snapshot import Omission, Rating, Records, Skip, omission, read_records
from qacap.study.wording import RATERS, quota_rule
from qacap.tables import Table


@dataclass(frozen=True)
class Participation:
    """One rater group's progress. The report and the operator's pages both show these counts."""

    raters: int
    """Those who rated or skipped something, and are not excluded. Consent alone does not count."""
    flagged: int
    judgements: int
    skips: int
    median_seconds: float | None
    items_asked: int
    items_at_quota: int
    """Only the answers of raters who are not flagged fill a quota."""


@dataclass(frozen=True)
class OmittedWork:
    raters: int
    judgements: int


def participation(records: Records) -> dict[Group, Participation]:
    """For each group that the protocol has questions for, whether or not anyone has come."""
    asked = filter(records.study.protocol.questions_for, GROUPS)
    return {group: _of_group(records, group) for group in asked}


def participation_table(caption: str, groups: Mapping[Group, Participation]) -> Table:
    header = ["Group", "Items at quota", "Raters", "Flagged", "Judgements", "Skips", "Median time"]
    rows = [
        [
            f"{RATERS[group].capitalize()}s",
            f"{each.items_at_quota:,} of {each.items_asked:,}",
            *(f"{count:,}" for count in (each.raters, each.flagged, each.judgements, each.skips)),
            "n/a" if each.median_seconds is None else f"{each.median_seconds:.1f} s",
        ]
        for group, each in groups.items()
    ]
    return Table(caption, header, rows)


def omitted_work(records: Records) -> dict[Omission, OmittedWork]:
    """What the report leaves out, by the reason."""
    by_reason: dict[Omission, list[Rating | Skip]] = defaultdict(list)
    everything: list[Rating | Skip] = [*records.omitted_ratings, *records.omitted_skips]
    for work in everything:
        if reason := omission(work):
            by_reason[reason].append(work)
    return {
        reason: OmittedWork(
            len({each.rater.id for each in work}), sum(isinstance(each, Rating) for each in work)
        )
        for reason, work in by_reason.items()
    }


def _of_group(records: Records, group: Group) -> Participation:
    ratings = [each for each in records.ratings if each.group == group]
    skippers = [each.rater for each in records.skips if each.group == group]
    raters = {each.id: each for each in [*skippers, *(rating.rater for rating in ratings)]}
    covered = Counter(rating.item.id for rating in ratings if not rating.rater.flagged)
    questions = records.study.protocol.questions_for(group)
    quota = records.study.settings.raters_per_item
    return Participation(
        raters=len(raters),
        flagged=sum(rater.flagged for rater in raters.values()),
        judgements=len(ratings),
        skips=len(skippers),
        median_seconds=median(rating.seconds for rating in ratings) if ratings else None,
        items_asked=sum(
            has_something_to_ask(questions, {each.shown for each in (item.a, item.b) if each})
            for item in records.items
        ),
        items_at_quota=sum(times >= quota for times in covered.values()),
    )


@dataclass(frozen=True)
class StudyProgress:
    study: Study
    groups: dict[Group, Participation]
    excluded: int
    only_consented: int
    has_several_noises: bool

    @property
    def table(self) -> Table:
        return participation_table(f"Progress of {self.study.name}", self.groups)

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
    known = "people's answers" if study.protocol.rates_answers else "reference captions"
    return (
        f"Photos: {photos}, of which {referenced} have {known}. Systems: {systems}. "
        f"Items: {items}, of which {ties} are identical pairs and count as ties. "
        f"Raters for each item: {study.settings.raters_per_item}."
    )
