"""Failures that the user can act on."""


class QacapError(Exception):
    """A failure whose message is shown to the user as it is, without a traceback."""


class PhotoError(QacapError):
    """A file that cannot be read as a photo."""


class SettingError(QacapError, ValueError):
    """A wrong name, number or recipe: the call is at fault, not the data."""
