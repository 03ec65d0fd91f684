"""The faults that an array can have, and what to tell its user."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

_TAP = "Tap each microphone to find its channel, and correct the array's `channels` or the wiring."

MESSAGES = {
    "silent": "All microphones are silent. Unmute the device (`alsamixer`), and check that its "
    "firmware gives raw channels.",
    "dead": "{channels_are} dead. Check the wiring and the mixer, and that the array's `channels` "
    "are the microphones.",
    "unrelated": "{channels_are} unrelated to what the other microphones hear: broken, or no "
    "microphone. Check the wiring, and that the array's `channels` are the microphones.",
    "duplicated": "{channels_are} duplicated. They carry the same signal: the firmware gives "
    "processed audio, or a sound server copies channels. Flash the raw firmware, and open the "
    "card itself by its name.",
    "clipping": "{channels_are} clipping. Lower the gain with `alsamixer`.",
    "inverted": "{channels_are} inverted: the polarity is opposite to the others'. That is put "
    "right for now; swap the two signal wires to mend it.",
    "misplaced": "{channels_are} misplaced: the delays fit the geometry only without it. "
    "Measure its position again, and check that all channels come from one sound card.",
    "swapped": "{channels_are} out of order: with two of them swapped, the delays would fit the "
    f"geometry. {_TAP}",
    "size": "The array's geometry has the wrong size: by the delays between the microphones, the "
    "real array is {detail}. Measure the positions again, in metres; a radius is half the "
    "distance across.",
    "geometry": "The geometry can't explain the delays between the microphones: the channels are "
    f"in another order, or this is another array. Check the `positions`. {_TAP}",
    "shifted": "The channels are shifted: the microphones are on channels {detail}, and the array "
    "reads {channels}. Some drivers do this when the device opens. Open it again, or correct the "
    "array's `channels`.",
    "truncated": "These seem to be the first channels of a {detail}-channel device, as `arecord "
    "-c {count}` records them, and not its {count} microphones: they begin with processed "
    "audio. Record all channels (`arecord -c {detail}`).",
    "sectors": "`ignore_sectors` hides {detail} of all directions. Each pair runs "
    "counter-clockwise from its first azimuth to its second: [-10, 10] hides 20°, and [10, -10] "
    "hides 340°. Swap the pair, or narrow it.",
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
    detail: str = ""
    left_out: bool = False  # the rest go on without these microphones

    def in_stream(self, channels: Sequence[int]) -> Fault:
        """The fault, where `channels` gives each microphone's channel."""
        found = tuple(sorted(channels[mic] for mic in self.mics))
        listed = ", ".join(map(str, found))
        message = MESSAGES[self.kind].format(
            channels=listed,
            channels_are=f"Channels {listed} are" if len(found) > 1 else f"Channel {listed} is",
            count=len(found),
            detail=self.detail,
        )
        if self.fatal:
            message += " No direction is reported while this lasts."
        elif self.left_out:
            message += " Localization goes on with the other microphones."
        return Fault(self.kind, found, message, self.fatal)
