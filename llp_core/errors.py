"""The one kind of error that users are meant to see."""

from collections.abc import Sequence


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the file, the cause and the remedy."""


def some_of(names: Sequence[str], most: int = 24) -> str:
    """A list for a message, cut short if it is long."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
