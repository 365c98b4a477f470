import io

import pytest
from PIL import Image

from qacap import QacapError
from qacap.feedback import handover
from qacap.feedback.handover import HandOver

PHOTO = Image.effect_noise((64, 48), 50).convert("RGB")


@pytest.fixture
def queue(database):
    return HandOver(database)


def test_a_photo_is_kept_without_metadata_and_only_until_it_is_answered(queue, database):
    exif, file = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8825)[2] = (51, 30, 0)
    PHOTO.save(file, "JPEG", exif=exif, comment="12 High Street")
    token = queue.ask(Image.open(file), "Too dark.")
    (asked,) = queue.waiting()
    jpeg = queue.picture(asked.id)
    assert not Image.open(io.BytesIO(jpeg)).getexif()
    assert b"High Street" not in jpeg
    assert jpeg[-200:] in database.path.read_bytes()
    assert token.encode() not in database.path.read_bytes()

    for _ in range(2):
        queue.answer(asked.id, "Beans.")
    with pytest.raises(QacapError, match="someone else"):
        queue.answer(asked.id, "Peas.")
    assert (queue.find(token).answer, queue.waiting()) == ("Beans.", [])
    assert jpeg[-200:] not in database.path.read_bytes()


def test_the_queue_is_bounded_and_a_withdrawal_makes_room(queue, monkeypatch):
    monkeypatch.setattr(handover, "MAX_WAITING", 2)
    first, second = (queue.ask(PHOTO, "Blurred.") for _ in range(2))
    with pytest.raises(QacapError, match="already waiting"):
        queue.ask(PHOTO, "Blurred.")
    withdrawn = queue.find(second)
    assert withdrawn.ahead == 1
    queue.withdraw(second)
    third = queue.ask(PHOTO, "Blurred.")
    with pytest.raises(QacapError, match="withdrawn"):
        queue.answer(withdrawn.id, "Beans.")
    assert [queue.find(each) for each in (first, third, second)] == [*queue.waiting(), None]


def test_what_is_a_day_old_is_forgotten(queue, database):
    old = queue.ask(PHOTO, "Blurred.")
    with database.writing() as db:
        db.execute("update hand_overs set asked_at = '2000-01-01'")
    new = queue.ask(PHOTO, "Blurred.")
    queue.forget_old()
    assert queue.find(old) is None
    assert queue.waiting() == [queue.find(new)]
