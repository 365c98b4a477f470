"""Barcodes and QR codes, read by zxing-cpp."""

from PIL import Image

from qacap.reading import Barcode


def read_barcodes(photo: Image.Image) -> tuple[Barcode, ...]:
    import zxingcpp  # here, since scoring and calibrating must work without it

    found = zxingcpp.read_barcodes(photo.convert("L"))
    return tuple(dict.fromkeys(Barcode(str(code.format), code.text) for code in found))
