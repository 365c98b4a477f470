"""`/safety`: thresholds to try, on a review of photos that the visitor's browser keeps.

No request here leaves anything on the server. So a restart cannot lose a review.
"""

import re
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from typing import Any

from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from qacap.errors import PhotoError, SettingError
from qacap.models.naming import parse_model
from qacap.safety.calibration import Calibration, find_calibration
from qacap.safety.policy import Policy
from qacap.safety.review import APP_OUTCOMES, TOLD, ErrorRate, RiskCurve
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.posted_photo import posted_photo
from qacap.ui.pages.safety import review_entries
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call, Handler, page, photo_route, route, whole_number
from qacap.ui.shell.templating import render

MAX_PHOTOS = 500


def routes(services: Services) -> list[Route]:
    safety = SafetyPage(services)
    return [
        route("/safety", safety.show),
        route("/safety/curve", _as_json(safety.curve), "POST"),
        route("/safety/report", safety.report, "POST"),
        photo_route("/safety/describe", _as_json(safety.describe), services.max_photo_bytes),
        route(
            "/safety/answers", _as_json(safety.look_up), "POST", max_bytes=review_entries.MAX_BYTES
        ),
    ]


class SafetyPage:
    def __init__(self, services: Services) -> None:
        self._services, self._policy = services, services.views.policy
        pairs = services.views.pairs
        # By name, so that a visitor never sees a model's path or address if it has been given one.
        self._models = {parse_model(m).name: m for pair in pairs.values() for m in pair.models}
        self._first_model = pairs[services.views.default_pair].models[-1]

    def show(self, _: Call) -> Response:
        return page(
            "safety/safety",
            models={name: bool(_calibration(model)) for name, model in self._models.items()},
            sent_on=self._services.views.sends_photos_on,
            ready_made=list(self._services.ready_made),
            settings=self._starting_settings(),
            examples=list(example_photos()),
            app_outcomes=APP_OUTCOMES,
            most=MAX_PHOTOS,
            max_bytes=self._services.max_photo_bytes,
        )

    def curve(self, call: Call) -> dict[str, Any]:
        facts = self._facts(call.form)
        return {
            "html": render("safety/curve", **facts),
            "finding": facts["curve"].finding if facts["curve"] else "",
            "thresholds": asdict(facts["thresholds"]),
        }

    def report(self, call: Call) -> Response:
        form = call.form
        counts = {
            name: whole_number(form.get(name, "")) for name in ("photos", "waiting", "unused")
        }
        told, wrong = (
            sum(whole_number(form.get(outcome + which, "")) for outcome in TOLD)
            for which in ("", " wrong")
        )
        weights = re.findall(r"\w+", form.get("weights", ""))
        made = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        errors = ErrorRate(wrong, told) if told and wrong <= told else None
        facts = counts | self._facts(form)
        return HTMLResponse(
            render("safety/report", made=made, weights=weights, errors=errors, **facts)
        )

    def describe(self, call: Call) -> dict[str, Any]:
        if (text := call.form.get("text")) is not None:
            return review_entries.check(self._services, posted_photo(self._services, call), text)
        model = self._model(call.form)
        return review_entries.describe(self._services, posted_photo(self._services, call), model)

    def look_up(self, call: Call) -> dict[str, Any]:
        return review_entries.look_up(call, self._services.ready_made, MAX_PHOTOS)

    def _starting_settings(self) -> dict[str, Any]:
        rate, calibration = self._policy.error_rate, _calibration(self._first_model)
        sliders = self._policy.model_copy(update={"error_rate": None}).thresholds([])
        return {
            "system": parse_model(self._first_model).name,
            "sliders": {name: 100 * share for name, share in asdict(sliders).items()},
            "error_rate": "" if rate is None else f"{100 * rate:g}",
            "thresholds": asdict(
                self._policy.thresholds(calibration.held_out if calibration else [])
            ),
        }

    def _facts(self, form: dict[str, str]) -> dict[str, Any]:
        model = None if form.get("ready_made") else self._model(form)
        calibration = _calibration(model) if model else None
        policy = _read_policy(form) if model else self._policy
        thresholds = policy.thresholds(calibration.held_out if calibration else [])
        chosen = policy.model_dump(exclude_none=True)
        return {
            "model": form.get("model"),
            "ready_made": form.get("ready_made"),
            "calibration": calibration,
            "thresholds": thresholds,
            "curve": calibration and RiskCurve(calibration.held_out, thresholds),
            "options": " ".join(f"--{key.replace('_', '-')} {n:g}" for key, n in chosen.items()),
        }

    def _model(self, form: dict[str, str]) -> str:
        """Only a listed name, since a visitor must not name a folder, code or an address."""
        if form.get("model") not in self._models:
            raise SettingError("Choose a model from the list.")
        return self._models[form["model"]]


def _as_json(action: Callable[[Call], dict[str, Any]]) -> Handler:
    """Status 422 tells the page's script that the same request would be refused again."""

    def handler(call: Call) -> Response:
        try:
            return JSONResponse(action(call))
        except (PhotoError, SettingError) as error:
            return page("shell/problem", 422, problem=str(error))

    return handler


@cache
def _calibration(model: str) -> Calibration | None:
    return find_calibration(model)


def _read_policy(form: dict[str, str]) -> Policy:
    names = ["error_rate"] if form.get("error_rate") else ["withhold_below", "show_from"]
    try:
        return Policy.parse({name: float(form[name]) / 100 for name in names}, "Thresholds")
    except (KeyError, ValueError):
        raise SettingError("Give each threshold, or the error rate, from 0 to 100.") from None
