"""What the alt text page does when a visitor acts."""

from qacap.errors import SettingError
from qacap.feedback.judgement import Item
from qacap.ui.events import Form, Update, Updates
from qacap.ui.pairs import CONTEXT_PAIRS
from qacap.ui.templating import render
from qacap.ui.views import ChosenPhoto, Wanted
from qacap.ui.visit import PhotoActions, Visit

MAX_CONTEXT_LENGTH = 100_000


class AltTextActions(PhotoActions):
    def blank(self, photo: ChosenPhoto | None = None) -> Update:
        return {
            "view": render("alt_view", picture=photo and photo.picture, comparison=None),
            "judgement": render("judgement", item=None),
            "status": "",
            "judgement_status": "",
        }

    def describe(self, visit: Visit, form: Form) -> Updates:
        context, pair = " ".join(str(form.get("context", "")).split()), str(form.get("pair"))
        if pair not in CONTEXT_PAIRS:
            raise SettingError("Choose a model from the list.")
        if len(context) > MAX_CONTEXT_LENGTH:
            raise SettingError(f"The context is over {MAX_CONTEXT_LENGTH:,} characters.")
        wanted = Wanted(visit.chosen(), None, pair, context)
        request = visit.requests = visit.requests + 1
        view = self.views.recall(wanted) or (
            yield from self._wait_for(
                wanted, "status", "Writing alt text…", lambda: visit.requests == request
            )
        )
        if view is None:
            return
        visit.item = item = Item(wanted.photo.hash, None, None, view.comparison)
        yield {
            "view": render("alt_view", picture=view.picture, comparison=view.comparison),
            "judgement": render("judgement", item=item if context else None),
            "judgement_status": "",
            "status": render("alt_ready", comparison=view.comparison),
        }
