"""The faults that an array can have, and what to tell its user."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

MESSAGES = {
    "silent": "All microphones are silent. Unmute the device (`alsamixer`), and check that its "
    "firmware gives raw channels.",
    "dead": "{subject} dead. Check the wiring, and that the array's `channels` are the "
    "microphones.",
    "duplicated": "{subject} duplicated. They carry the same signal: the firmware gives processed "
    "audio, or a sound server copies channels. Flash the raw firmware, and open the card itself "
    "by its name.",
    "clipping": "{subject} clipping. Lower the gain with `alsamixer`.",
}


@dataclass(frozen=True)
class Fault:
    """Something wrong with the array, or with what is said of it."""

    kind: str  # a stable name, such as "dead"
    channels: tuple[int, ...]  # that show it, numbered as in the stream
    message: str  # the cause and the remedy
    fatal: bool = False  # no direction is reported while it lasts


class FaultWarning(UserWarning):
    """How a `Localizer` tells of a fault, unless it is given an `on_fault`."""


def warn(fault: Fault) -> None:
    warnings.warn(fault.message, FaultWarning, stacklevel=2)


class Finding(NamedTuple):
    """A fault in the array's own numbering, before it is put into words."""

    kind: str
    mics: tuple[int, ...]
    fatal: bool = False

    def in_stream(self, channels: Sequence[int]) -> Fault:
        """The fault, where `channels` gives each microphone's channel."""
        found = tuple(sorted(channels[mic] for mic in self.mics))
        listed = ", ".join(map(str, found))
        subject = f"Channels {listed} are" if len(found) > 1 else f"Channel {listed} is"
        return Fault(self.kind, found, MESSAGES[self.kind].format(subject=subject), self.fatal)
