"""Finding the `nclx` box of a HEIC or AVIF file, which Pillow does not report."""

import struct
from collections.abc import Iterator

from qacap.photos.hdr import ColourCoding


def read_colour_coding(content: bytes) -> ColourCoding | None:
    """Return the colour coding of the file's main picture, or None if it states none.

    A gain map in the same file has its own coding, so the first `nclx` box may be the wrong one.
    """
    try:
        meta = dict(_boxes(dict(_boxes(memoryview(content)))[b"meta"][4:]))
        main_item = int.from_bytes(meta[b"pitm"][4:])
        item_properties = dict(_boxes(meta[b"iprp"]))
        properties = list(_boxes(item_properties[b"ipco"]))
        for number in _property_numbers(item_properties[b"ipma"], main_item):
            name, body = properties[number - 1]
            if name == b"colr" and bytes(body[:4]) == b"nclx":
                return ColourCoding(*struct.unpack_from(">HH", body, 4))
    except (LookupError, struct.error):
        pass
    return None


def _boxes(content: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Each box's name and body. Boxes over 4 GB, or of no stated size, hold only pixels."""
    while 8 <= (size := int.from_bytes(content[:4])) <= len(content):
        yield bytes(content[4:8]), content[8:size]
        content = content[size:]


def _property_numbers(associations: memoryview, wanted_item: int) -> Iterator[int]:
    """The places, counted from 1, of the properties that an `ipma` box gives an item."""
    item_bytes = 2 if associations[0] == 0 else 4
    number_bytes, mask = (2, 0x7FFF) if associations[3] & 1 else (1, 0x7F)
    position = 8
    while position < len(associations):
        item = int.from_bytes(associations[position : position + item_bytes])
        first = position + item_bytes + 1
        position = first + associations[first - 1] * number_bytes
        for start in range(first, position, number_bytes) if item == wanted_item else ():
            if number := int.from_bytes(associations[start : start + number_bytes]) & mask:
                yield number
