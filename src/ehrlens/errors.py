"""The error that users see."""


class InputError(Exception):
    """Something the user can fix. It is shown as one message, with no traceback."""


class Abstention(Exception):
    """The question is not understood, or these tables cannot answer it. The message says which part, and why."""
