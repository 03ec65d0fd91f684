"""The one exception that users meet, and their own text made safe to show."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

# Controls, line and direction marks, a file name's undecodable bytes, and what XML forbids.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """Text for one line of a terminal, a log or a figure: control characters are spelt out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0]).strip("'"), str(text))


class InputError(ValueError):
    """Input that can't be used. The message is one line that gives the cause and the remedy."""

    def __str__(self) -> str:
        return printable(super().__str__())


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    known = sorted(known)
    nearest = get_close_matches(str(name).lower(), known, n=1)
    remedy = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."
    return InputError(f"Unknown {kind} {name!r}. {remedy}")


@contextmanager
def found_in(place: object) -> Iterator[None]:
    """Start the message of any InputError with the file or entry that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
