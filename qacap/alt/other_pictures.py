"""Pictures that are not an <img>, for which alt text cannot simply be written in."""

import re

from selectolax.lexbor import LexborNode

from qacap.alt.addresses import PICTURE_FILE, attributes_of

_BACKGROUND = re.compile(r"""background[\w-]*\s*:[^;]*?url\(\s*["']?([^"')]*)""", re.IGNORECASE)
_NEEDS_A_LABEL = 'Give it role="img" and an aria-label'
_UNLESS_DECORATION = f'{_NEEDS_A_LABEL}, or role="presentation" if it is decoration.'


def why_skipped(node: LexborNode) -> tuple[str, str] | None:
    """Return the address of a picture that is not an <img> and what it needs, or else None."""
    given, tag = attributes_of(node), node.tag or ""
    address = given.get("src") or given.get("data") or given.get("data-src", "")
    if tag == "svg":
        has_title = any(child.tag == "title" and child.text().strip() for child in node.iter())
        advice = 'Give it a <title>, or aria-hidden="true" if it is decoration.'
        return None if has_title else ("<svg>", f"It is a drawing in SVG. {advice}")
    if tag == "input":
        is_picture = given.get("type", "").lower() == "image"
        return (
            (address, "It is a button. Its alt text must say what it does.") if is_picture else None
        )
    if tag == "video":
        poster = given.get("poster")
        return (poster, "It is a video's poster. Give the video an aria-label.") if poster else None
    if tag == "canvas":
        advice = f"A script draws it. {_UNLESS_DECORATION}"
        return None if node.text().strip() else ("<canvas>", advice)
    in_style = _BACKGROUND.search(given.get("style", ""))
    lazy = (text for name, text in given.items() if name.startswith(("data-bg", "data-background")))
    if background := in_style[1] if in_style else next(filter(PICTURE_FILE.search, lazy), ""):
        return background, f"It is a background. {_UNLESS_DECORATION}"
    if tag not in ("source", "script") and PICTURE_FILE.search(address):
        return address, f"It is in a <{tag}> element. Give that alt text or an aria-label."
    if given.get("role", "").lower() == "img":
        return f"<{tag}>", 'It has role="img" and no name. Give it an aria-label.'
    return None
