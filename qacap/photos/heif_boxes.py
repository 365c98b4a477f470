"""What a HEIC or AVIF file says of its picture and Pillow does not report: colours and a crop."""

import struct
from collections.abc import Iterator
from contextlib import suppress

from qacap.photos.colour import ColourCoding


def read_colour_coding(content: bytes) -> ColourCoding | None:
    """Return the colour coding of the file's main picture, or None if it states none."""
    for name, body in _main_properties(content):
        if name == b"colr" and bytes(body[:4]) == b"nclx" and len(body) >= 8:
            return ColourCoding(*struct.unpack_from(">HH", body, 4))
    return None


def read_crop(content: bytes, size: tuple[int, int]) -> tuple[int, int, int, int] | None:
    """Return the part of the stored pixels that the `clap` box shows, before any turning."""
    with suppress(LookupError, struct.error, ZeroDivisionError):
        # Four fractions: the width, the height, and the centre's two offsets from the middle.
        parts = struct.unpack_from(">IIIIiIiI", dict(_main_properties(content))[b"clap"])
        width, height, across, down = (parts[at] / parts[at + 1] for at in range(0, 8, 2))
        left, top = int((size[0] - width) / 2 + across), int((size[1] - height) / 2 + down)
        right, bottom = left + round(width), top + round(height)
        # Viewers ignore a crop that does not lie within the picture.
        if 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]:
            return left, top, right, bottom
    return None


def _main_properties(content: bytes) -> list[tuple[bytes, memoryview]]:
    """A gain map or a thumbnail in the same file has properties of its own."""
    try:
        meta = dict(_boxes(dict(_boxes(memoryview(content)))[b"meta"][4:]))
        main_item = int.from_bytes(meta[b"pitm"][4:])
        item_properties = dict(_boxes(meta[b"iprp"]))
        properties = list(_boxes(item_properties[b"ipco"]))
        return [properties[n - 1] for n in _property_numbers(item_properties[b"ipma"], main_item)]
    except LookupError:
        return []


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
