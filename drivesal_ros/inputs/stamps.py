"""The time that a message bears."""

from typing import Any


def stamp_of(message: Any) -> int:
    """The header's stamp, or else the message's own `stamp`, or else 0."""
    stamp = getattr(getattr(message, "header", message), "stamp", None)
    return 0 if stamp is None else stamp.sec * 1_000_000_000 + stamp.nanosec
