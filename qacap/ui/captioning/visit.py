"""What the compare page and the alt text page both do. Each action yields the parts that change."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass

from qacap.errors import PhotoError, QacapError
from qacap.feedback.judgement import JudgedCaptions, Judgement
from qacap.feedback.judgement_store import JudgementStore
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.views import CaptionedView, ChosenPhoto, ViewRequest, Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.shell.events import Form, Update, Updates
from qacap.ui.shell.markup import message
from qacap.ui.shell.templating import render
from qacap.ui.shell.uploads import uploaded_file


@dataclass
class Visit:
    """One open page. A judgement is stored from this, never from what the browser sends back."""

    photo: ChosenPhoto | None = None
    item: JudgedCaptions | None = None
    # The first view with a withheld caption, and why it was withheld.
    withheld: tuple[ViewRequest, str] | None = None
    # Counts photos chosen and comparisons asked for, so that an overtaken one can stop.
    requests: int = 0

    def chosen(self) -> ChosenPhoto:
        if self.photo is None:
            raise PhotoError("Choose a photo first.")
        return self.photo


class PhotoActions(ABC):
    def __init__(self, views: Views, worker: Worker, store: JudgementStore) -> None:
        self.views, self._worker, self._store = views, worker, store

    @abstractmethod
    def blank(self, photo: ChosenPhoto | None = None) -> Update:
        """The page with no captions."""

    def choose(self, visit: Visit, form: Form) -> Updates:
        """Drop all that was shown of the last photo, even if this one cannot be read."""
        visit.photo = visit.item = visit.withheld = None
        visit.requests += 1
        try:
            example = example_photos().get(str(form.get("example")))
            visit.photo = ChosenPhoto.of(example or uploaded_file(form))
        except QacapError:
            yield self.blank() | {"chosen": ""}
            raise
        name = form.get("example") or form.get("name")
        yield self.blank(visit.photo) | {"chosen": render("captioning/chosen", name=name)}

    def judge(self, visit: Visit, form: Form) -> Updates:
        answers, item, photo = dict(form), visit.item, visit.photo
        if not (item and photo and answers.pop("shown", None) == item.comparison.id):
            raise QacapError("Not saved: these captions are out of date. Compare the photo again.")
        keep_photo = answers.pop("keep_photo", None) == "on"
        judgement = Judgement.parse(answers, "Not saved")
        yield {"judgement_status": message("Saving…", "busy")}
        try:
            replaced = self._store.save(item, judgement, photo.open() if keep_photo else None)
        except QacapError as error:
            raise QacapError(f"Not saved. {error} Your answers are still here.") from error
        tally = self._store.tally(item)
        saved = render(
            "captioning/saved", item=item, replaced=replaced, kept=keep_photo, tally=tally
        )
        yield {"judgement_status": saved}

    def _wait_for(
        self, wanted: ViewRequest, status: str, working: str, still_wanted: Callable[[], bool]
    ) -> Generator[Update, None, CaptionedView | None]:
        """Take a turn with the models, telling the visitor their place. None if overtaken."""
        job = self._worker.submit(lambda: self.views.make(wanted))
        for ahead in self._worker.places(job, still_wanted):
            if not self.views.comparers[wanted.pair].is_loaded:
                text = "Loading the models. The very first use downloads about 2 GB…"
            else:
                text = f"Waiting in the queue, with {ahead} ahead of you…" if ahead else working
            yield {status: message(text, "busy")}
        return job.result() if still_wanted() else None
