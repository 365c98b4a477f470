"""The addresses of every plain page."""

from starlette.routing import BaseRoute

from qacap.ui.services import Services
from qacap.ui.shell.assets import asset_routes
from qacap.ui.shell.registry import PAGES, PlainPage


def plain_routes(services: Services) -> list[BaseRoute]:
    """The routes of the registered plain pages, and of the scripts and styles that they load."""
    pages = (page.load() for page in PAGES if isinstance(page, PlainPage))
    return [*asset_routes(), *(route for page in pages for route in page.routes(services))]
