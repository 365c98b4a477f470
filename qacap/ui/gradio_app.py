"""The Gradio app that holds every interactive page."""

import gradio as gr

from qacap.ui.api import add_caption_route
from qacap.ui.services import Services
from qacap.ui.shell.registry import PAGES, GradioPage


def build_gradio_app(services: Services) -> gr.Blocks:
    """Lay out the registered Gradio pages, each at its address."""
    app = gr.Blocks(title="qacap", analytics_enabled=False, fill_width=True)
    with app:
        add_caption_route(services.views, services.worker)
    for page in PAGES:
        if isinstance(page, GradioPage):
            with app if page.address == "/" else app.route(page.label, page.address):
                page.load().build(app, services)
    return app
