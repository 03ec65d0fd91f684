"""The one exception that users meet."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that can't be used. The message gives the cause and the remedy."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    known = sorted(known)
    nearest = get_close_matches(str(name).lower(), known, n=1)
    remedy = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."
    return InputError(f"Unknown {kind} {name!r}. {remedy}")
