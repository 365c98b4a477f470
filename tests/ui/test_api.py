import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

import qacap


def test_the_one_advertised_route_captions_a_photo(server, photos, tmp_path):
    photos["Astronaut"].save(file := tmp_path / "photo.png")
    client = Client(server.url, verbose=False, analytics_enabled=False)
    info = httpx.get(f"{server.url}/gradio_api/info").json()
    assert (list(info["named_endpoints"]), info["unnamed_endpoints"]) == (["/caption"], {})

    answer = client.predict(handle_file(file), model="aoanet", api_name="/caption")
    expected = qacap.load("aoanet").caption(file)
    assert (answer["image"], answer["message"]) == ("photo.png", expected.message)
    assert answer["confidence"] == pytest.approx(expected.confidence, abs=0.01)

    (tmp_path / "text.jpg").write_text("hello")
    for photo, model, cause in [
        (tmp_path / "text.jpg", "aoanet", "not an image"),
        (file, "py:mine.py:caption", "Choose a model from"),
        (f"{server.url}/photo.png", "aoanet", "fetches nothing"),
    ]:
        with pytest.raises(AppError, match=cause):
            client.predict(handle_file(photo), model=model, api_name="/caption")
