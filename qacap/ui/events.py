"""Showing an action's updates on a Gradio page."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import gradio as gr

from qacap.errors import QacapError
from qacap.ui.markup import message

Changes = Iterator[dict[Any, Any]]

# Visitors who wait for the models hold a server thread each, and Gradio has 40.
WAITS_FOR_MODELS = {"concurrency_id": "models", "concurrency_limit": 32}


class Parts(dict[str, Any]):
    """The components of a page that actions change, by name."""

    def changes(self, update: Mapping[str, Any]) -> dict[Any, Any]:
        return {
            self[name]: gr.update(value=value, visible=value is not None)
            if isinstance(self[name], gr.Plot)
            else value
            for name, value in update.items()
        }

    def show(self, updates: Iterable[Mapping[str, Any]], status: str = "status") -> Changes:
        try:
            yield from map(self.changes, updates)
        except QacapError as error:
            yield self.failure(error, status)

    def failure(self, error: QacapError, status: str = "status") -> dict[Any, Any]:
        return {self[status]: message(str(error), "error")}

    def on(self, event: Any, handler: Any, *inputs: Any, **options: Any) -> Any:
        return event(
            handler,
            list(inputs),
            list(self.values()),
            api_visibility="private",
            show_progress="hidden",
            **{"trigger_mode": "always_last"} | options,
        )
