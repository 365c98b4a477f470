"""What the compare and alt text pages are both built from, and what they both do.

Each action yields the parts of its page that change.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import gradio as gr

from qacap.errors import PhotoError
from qacap.study.rating.fields import AnswerError
from qacap.ui.captioning.choices import Choices
from qacap.ui.captioning.views import CaptionedView, UnfinishedView, ViewRequest, Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.shell.gradio_parts import Form, Update, Updates, block, message
from qacap.ui.shell.templating import render
from qacap.ui.shell.uploads import UPLOAD_MINUTES

_LOADING = (
    "Loading the models. The very first use downloads about 2 GB. "
    "Meanwhile, the examples’ captions come at once…"
)
# They share one scope, in this order.
_SCRIPTS = ("shell/send_file", "captioning/choices", "captioning/picker", "captioning/camera")


@dataclass
class Visit:
    """One open page."""

    # The browser counts changes to its controls, and sends the count with each request. A request
    # with a lower count has been overtaken, and the page knows when what it shows is out of date.
    turn: int = 0
    # What the sweep on the page is of, if there is one.
    swept: object = None

    def note_turn(self, form: Form) -> int:
        """Return the count that came with a request, which overtakes all lower ones."""
        turn = sent if isinstance(sent := form.get("turn"), int) else 0
        self.turn = max(self.turn, turn)
        return turn


class PhotoActions(ABC):
    """Answers a page's choices with captions, unless later choices overtake them."""

    def __init__(self, views: Views, worker: Worker) -> None:
        self.views, self._worker = views, worker

    @abstractmethod
    def blank(self, turn: int = 0) -> Update:
        """The page with no photo."""

    @abstractmethod
    def _answer(self, visit: Visit, choices: Choices, turn: int) -> Updates: ...

    def answer(self, visit: Visit, form: Form) -> Updates:
        """A photo that cannot be read takes the last one's captions off the page."""
        turn = visit.note_turn(form)
        try:
            for update in self._answer(visit, Choices.read(form, self.views), turn):
                if visit.turn != turn:
                    return
                yield update
        except PhotoError:
            if visit.turn == turn:
                visit.swept = None
                yield self.blank(turn)
                raise
        except AnswerError as error:
            yield {"status": message(str(error), "error", error.field_name)}

    def _wait_for(
        self,
        request: ViewRequest,
        status: str,
        working: str,
        still_wanted: Callable[[], bool],
        meanwhile: Callable[[UnfinishedView], Update] | None = None,
    ) -> Generator[Update, None, CaptionedView | None]:
        """Take a turn with the models, telling the visitor their place. None if overtaken.

        `meanwhile` shows each part of the answer as it comes.
        """
        latest: deque[UnfinishedView] = deque(maxlen=1)
        on_progress = latest.append if meanwhile else None
        job = self._worker.submit(lambda: self.views.make(request, on_progress))
        comparer, told = self.views.comparers[request.pair], None
        for ahead in self._worker.places(job, still_wanted):
            if not comparer.is_loaded:
                place = message(_LOADING, "busy")
            elif ahead:
                place = message(f"Waiting in the queue, with {ahead} ahead of you…", "busy")
            else:
                place = message(working, "busy")
            # A screen reader announces each change of the status.
            if place != told:
                yield {status: (told := place)}
            if latest and meanwhile:
                yield meanwhile(latest.pop())
        return job.result() if still_wanted() else None


def choices_block(folder: str, **values: Any) -> gr.HTML:
    """A page's `controls.html` and `controls.js`. Its `submit` event brings the choices."""
    html = render(f"{folder}/controls", minutes=UPLOAD_MINUTES, **values)
    return block(html, *_SCRIPTS, f"{folder}/controls", elem_id="controls")


def judgement_card(form: str) -> gr.HTML:
    """Add the judgement form and its status line, and return the form."""
    with gr.Column(min_width=0, elem_classes="card"):
        part = block(form, "judgement/form")
        block(render("judgement/status"))
    return part
