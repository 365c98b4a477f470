"""Rescuing whole pixels from a file that is broken around them, as a browser does."""

import io
import re
import zlib
from collections.abc import Iterator

from PIL import Image

_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_PNG_START = b"\x89PNG\r\n\x1a\n"
_START_OF_SCAN, _PROGRESSIVE_FRAME, _ADOBE = 0xDA, 0xC2, 0xEE
_METADATA = frozenset({*range(0xE0, 0xF0), 0xFE})
_TABLES_AND_SCANS = frozenset({0xC4, 0xDB, 0xDD, _START_OF_SCAN})
# Inside a scan, 0xFF is followed by zero, by a restart marker or by more padding.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_VIDEO = re.compile(rb"ftyp(?:mp4[12]|iso[m2-6]|qt  |3gp\d)")
_EXIF_ITEM = re.compile(rb"(infe.{8,10})Exif", re.DOTALL)
_RESTARTED_NOISE = b"".join(bytes([*range(9, 250, 7), 0xFF, 0xD0 + each]) for each in range(8))
# Real photos have tens of segments. The rest of a file with more is not read as segments.
_MOST_SEGMENTS = 10_000


def with_end_marker(jpeg: bytes) -> bytes:
    """Give a JPEG the end marker that it may lack, in place of whatever follows its pixels.

    A decoder takes any bytes for pixels, so this raises EOFError if the pixels are not all there.
    """
    segments = list(_jpeg_segments(jpeg))
    scan_ends = [end for marker, _, end in segments if marker == _START_OF_SCAN]
    if not scan_ends:
        raise EOFError("it has no pixels")
    if jpeg.startswith(_JPEG_END, segments[-1][2]):
        return jpeg
    end = scan_ends[-1]
    # An unfinished download leaves zeros where its pixels should be.
    pixels = jpeg[: min(end, len(jpeg[:end].rstrip(b"\0")) + 4)]
    # If the decoder needs more than is there, what comes next changes the picture.
    is_whole = _decoded(pixels + _JPEG_END) == _decoded(pixels + _RESTARTED_NOISE + _JPEG_END)
    if not (is_whole and _has_every_scan(jpeg, segments)):
        raise EOFError("its pixels end early")
    return pixels + _JPEG_END


def without_metadata(content: bytes) -> Iterator[bytes]:
    """Yield the file with less and less metadata, keeping rotation and colour for longest."""
    if content.startswith(_JPEG_START):
        yield _jpeg_keeping(content, (b"Exif\0", b"ICC_PROFILE\0"))
        yield _jpeg_keeping(content, (b"Exif\0",))
        yield _jpeg_keeping(content, ())
    elif content.startswith(_PNG_START):
        yield _png_keeping(content, (b"tRNS", b"eXIf", b"iCCP"))
        yield _png_keeping(content, (b"tRNS", b"eXIf"))
    elif _EXIF_ITEM.search(content):
        # HEIC and AVIF store rotation apart from EXIF, and a decoder skips an unknown item.
        yield _EXIF_ITEM.sub(rb"\1none", content)


def _jpeg_segments(jpeg: bytes) -> Iterator[tuple[int, int, int]]:
    """Each segment's marker, start and end, up to the end marker or to what is no JPEG."""
    position, has_scan = len(_JPEG_START), False
    for _ in range(_MOST_SEGMENTS):
        if not (found := _MARKER.search(jpeg, position)):
            return
        marker, start = found[0][1], found.start()
        if found[0] == _JPEG_END or (has_scan and marker not in _TABLES_AND_SCANS | _METADATA):
            return
        position = start + 2 + int.from_bytes(jpeg[start + 2 : start + 4])
        if marker == _START_OF_SCAN:
            has_scan = True
            following = _MARKER.search(jpeg, position)
            end = following.start() if following else len(jpeg)
            if video := _VIDEO.search(jpeg, position, end):
                # The video begins with the four bytes of its first box's size.
                yield marker, start, video.start() - 4
                return
            position = end
        yield marker, start, position


def _has_every_scan(jpeg: bytes, segments: list[tuple[int, int, int]]) -> bool:
    """A progressive JPEG that stops between two scans still decodes, to a rougher picture."""
    frame = next((start for marker, start, _ in segments if marker == _PROGRESSIVE_FRAME), None)
    if frame is None:
        return True
    finished = 0
    for marker, start, _ in segments:
        if marker == _START_OF_SCAN:
            channels = jpeg[start + 4]
            first, last, bits = jpeg[start + 5 + 2 * channels :][:3]
            finished += channels * (last - first + 1) if bits & 0x0F == 0 else 0
    return finished >= 64 * jpeg[frame + 9]


def _decoded(jpeg: bytes) -> int:
    return zlib.crc32(Image.open(io.BytesIO(jpeg), formats=["JPEG"]).tobytes())


def _jpeg_keeping(jpeg: bytes, names: tuple[bytes, ...]) -> bytes:
    segments = list(_jpeg_segments(jpeg))
    kept = (
        jpeg[start:end]
        for marker, start, end in segments
        if marker not in _METADATA
        or jpeg.startswith(names, start + 4)
        # A whole Adobe segment says how the colours are coded.
        or (marker == _ADOBE and end - start >= 16)
    )
    return b"".join([_JPEG_START, *kept, jpeg[segments[-1][2] :] if segments else b""])


def _png_keeping(png: bytes, names: tuple[bytes, ...]) -> bytes:
    kept, position = [_PNG_START], len(_PNG_START)
    while (name := png[position + 4 : position + 8]).isalpha() and name != b"IEND":
        chunk = png[position : position + 12 + int.from_bytes(png[position : position + 4])]
        is_sound = zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])
        if name in (b"IHDR", b"PLTE", b"IDAT") or (name in names and is_sound):
            kept.append(chunk)
        position += len(chunk)
    return b"".join(kept)
