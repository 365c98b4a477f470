"""What the alt text page does when a visitor acts."""

from qacap.errors import SettingError
from qacap.feedback.judgement import JudgedCaptions
from qacap.ui.captioning.pairs import CONTEXT_PAIRS
from qacap.ui.captioning.views import ChosenPhoto, ViewRequest
from qacap.ui.captioning.visit import PhotoActions, Visit
from qacap.ui.shell.events import Form, Update, Updates
from qacap.ui.shell.templating import render

MAX_CONTEXT_LENGTH = 100_000


class AltTextActions(PhotoActions):
    def blank(self, photo: ChosenPhoto | None = None) -> Update:
        return {
            "view": render("alt_text/view", picture=photo and photo.picture, comparison=None),
            "judgement": render("captioning/judgement", item=None),
            "status": "",
            "judgement_status": "",
        }

    def describe(self, visit: Visit, form: Form) -> Updates:
        context, pair = " ".join(str(form.get("context", "")).split()), str(form.get("pair"))
        if pair not in CONTEXT_PAIRS:
            raise SettingError("Choose a model from the list.")
        if len(context) > MAX_CONTEXT_LENGTH:
            raise SettingError(f"The context is over {MAX_CONTEXT_LENGTH:,} characters.")
        wanted = ViewRequest(visit.chosen(), None, pair, context)
        request = visit.requests = visit.requests + 1
        view = self.views.recall(wanted) or (
            yield from self._wait_for(
                wanted, "status", "Writing alt text…", lambda: visit.requests == request
            )
        )
        if view is None:
            return
        visit.item = item = JudgedCaptions(wanted.photo.hash, None, None, view.comparison)
        yield {
            "view": render("alt_text/view", picture=view.picture, comparison=view.comparison),
            "judgement": render("captioning/judgement", item=item if context else None),
            "judgement_status": "",
            "status": render("alt_text/ready", comparison=view.comparison),
        }
