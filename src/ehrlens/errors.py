"""The errors that users see."""

DISK_FULL = "The disk is full. Free some space and run the same command again: finished work is kept."


class InputError(Exception):
    """Something the user can fix. It is shown as one message, with no traceback."""


class Abstention(Exception):
    """The question is not understood, or these tables cannot answer it. The message says which part, and why."""


def explained(error: BaseException) -> str | None:
    """The message for an error that the user can fix. Each library reports a full disk with a class of its own."""
    if "No space left on device" in str(error) or "quota exceeded" in str(error):
        return DISK_FULL
    return str(error) if isinstance(error, InputError) else None
