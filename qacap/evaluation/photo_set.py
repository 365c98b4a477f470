"""The photos that one evaluation is about."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from qacap.data import has_split, is_data_set, is_unsplit, parse_split, read_questions, read_split
from qacap.data.coco import ListedPhoto, list_split
from qacap.data.photo import CaptionedPhoto, Split, shuffled
from qacap.data.photo_names import id_in_name, photos_under
from qacap.data.questions import question_file
from qacap.errors import QacapError, SettingError
from qacap.evaluation.results import Task

SplitChoice = Split | Literal["all"]


@dataclass(frozen=True)
class EvaluatedPhoto(CaptionedPhoto):
    """A photo whose `captions`, the references, may be none."""

    image_id: int | str | None = None
    is_uncaptionable: bool = False  # people tried to caption it, and could not

    def name_in(self, folder: Path) -> str:
        """The photo's path from the folder, without any bytes that JSON cannot store."""
        return Path(os.path.relpath(self.path, folder)).as_posix().encode(errors="replace").decode()


@dataclass(frozen=True)
class PhotoSet:
    """A data set's split, or a plain folder of photos."""

    folder: Path
    split: SplitChoice
    # Files of systems' captions. One that lies in the folder is not a table of references.
    caption_files: Collection[Path] = ()
    task: Task = "captions"

    def read(self, limit: int | None, skip: int, every_photo: bool) -> list[EvaluatedPhoto]:
        """Read the photos, in a fixed shuffled order with the captioned ones first.

        Beside captioned photos, those without references are left out, unless people gave up on
        them or `every_photo` is set.
        """
        splits = get_args(Split) if self.split == "all" else (self.split,)
        if self.task == "questions":
            return self._questions(splits, every_photo)[skip:][:limit]
        if self.is_plain:
            return self._plain_photos()[skip:][:limit]
        listed = {photo.path: photo for each in splits for photo in list_split(self.folder, each)}
        if not listed and self.split != "all":
            captioned = read_split(self.folder, self.split)
        else:
            held = [each for each in splits if has_split(self.folder, each)]
            captioned = [photo for each in held for photo in read_split(self.folder, each)]
        with_references = shuffled([_evaluated(each, listed.get(each.path)) for each in captioned])
        rest = listed.keys() - {photo.path for photo in captioned}
        others = shuffled([_evaluated(CaptionedPhoto(path, ()), listed[path]) for path in rest])
        if not with_references:
            if not others:
                raise QacapError(f"{self.folder} lists no photos.")
            return others[skip:][:limit]
        chosen = with_references[skip:][:limit]
        others = [photo for photo in others if every_photo or photo.is_uncaptionable]
        # A part of the captioned photos comes with the same part of the others.
        return [*chosen, *others[: len(others) * len(chosen) // len(with_references)]]

    @property
    def is_plain(self) -> bool:
        """Whether the folder holds photos and nothing that says what is in them."""
        if self.task == "questions" or not self.folder.is_dir():
            return False
        ignored = {file.resolve() for file in self.caption_files}
        return not is_data_set(self.folder, ignored) and bool(photos_under(self.folder))

    def _questions(self, splits: Sequence[Split], every_photo: bool) -> list[EvaluatedPhoto]:
        held = [each for each in splits if question_file(self.folder, each)]
        asked = [photo for each in held or splits for photo in read_questions(self.folder, each)]
        if not asked:
            raise QacapError(f"{self.folder} has no questions in its {self.split} split.")
        answered = [photo for photo in asked if photo.captions or every_photo]
        return shuffled([EvaluatedPhoto(**vars(photo)) for photo in answered or asked])

    def _plain_photos(self) -> list[EvaluatedPhoto]:
        if self.split != "all":
            raise SettingError(f"{self.folder} is a plain folder of photos, so it has no splits.")
        return shuffled([EvaluatedPhoto(path, ()) for path in photos_under(self.folder)])


def choose_split(
    folder: Path,
    name: str | None,
    caption_files: Collection[Path],
    for_submission: bool,
    task: Task = "captions",
) -> SplitChoice:
    """The named split, or else test, or dev where there are no test references to score against."""
    if name:
        return "all" if name.strip().lower() == "all" else parse_split(name)
    if task == "questions":
        asked = read_questions(folder, "test") if question_file(folder, "test") else []
        return "test" if any(for_submission or each.captions for each in asked) else "dev"
    if PhotoSet(folder, "all", caption_files).is_plain or is_unsplit(folder):
        return "all"
    is_listed = for_submission and list_split(folder, "test")
    return "test" if is_listed or has_split(folder, "test") else "dev"


def _evaluated(photo: CaptionedPhoto, listed: ListedPhoto | None) -> EvaluatedPhoto:
    if listed is None:
        return EvaluatedPhoto(**vars(photo), image_id=id_in_name(photo.path.name))
    is_uncaptionable = listed.was_given_up and not photo.captions
    return EvaluatedPhoto(
        **vars(photo), image_id=listed.image_id, is_uncaptionable=is_uncaptionable
    )
