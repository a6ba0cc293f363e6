"""The one exception that users are meant to read."""


class DrivesalError(Exception):
    """A fault in the input or the set-up. Its one line gives the cause and the next step."""
