"""Failures whose message is one sentence, fit to show to a user as it is."""


class UnseamError(Exception):
    """Anything a user can act on. Interfaces show the message and no traceback."""


class MediaError(UnseamError):
    """This file can't be read. Other files may be fine."""


class ModelError(UnseamError):
    """A model is unknown, damaged or can't be downloaded, so no file can be scored."""


def sentence_for(error: Exception) -> str:
    """The system's errors too, such as a full disk, without their numbers."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return str(error)
