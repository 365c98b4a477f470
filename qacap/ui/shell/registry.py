"""Every page of the app. A new page is a folder in `ui/pages` and one line in `PAGES`."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType


@dataclass(frozen=True)
class RegisteredPage:
    """A folder in `ui/pages`, and its link in the header if it has one."""

    folder: str
    address: str = ""
    label: str = ""

    def load(self) -> ModuleType:
        """Imported on demand, so that the plain pages can be served without Gradio."""
        return import_module(f"qacap.ui.pages.{self.folder}.page")


class GradioPage(RegisteredPage):
    """An interactive page, whose `page.py` has `build(app, services)`."""


class PlainPage(RegisteredPage):
    """A page of plain HTML and forms, whose `page.py` has `routes(services)`."""


# In the header's order. Gradio serves the first at "/".
PAGES = (
    GradioPage("compare", "/", "Compare"),
    PlainPage("preview", "/preview", "Preview"),
    GradioPage("alt_text", "/alt-text", "Alt text"),
    PlainPage("safety", "/safety", "Safety"),
    PlainPage("results", "/results", "Results"),
    PlainPage("failures", "/failures", "Failures"),
    PlainPage("rating", "/study/example", "Rate"),
    PlainPage("operator", "/operator", "Studies"),
    PlainPage("study_report"),
    PlainPage("hand_over"),
    PlainPage("judgement"),
    PlainPage("loading"),
)
