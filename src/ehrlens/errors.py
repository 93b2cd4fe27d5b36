"""The error that users see."""


class InputError(Exception):
    """Something the user can fix. It is shown as one message, with no traceback."""
