"""Names what is wrong with an array's channels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

DEAD_BELOW = 0.07  # of the median microphone's level: 23 dB down, which no shadow explains
FULL_SCALE = 0.99
CLIPPED_SHARE = 0.001  # of the samples; a door that slams stays below it
DUPLICATE = 1 - 1e-6  # correlation; two microphones' own noise keeps them well below it
MOST_FRAMES = 8000  # that are looked at


@dataclass(frozen=True)
class Finding:
    """A fault, the stream's channels that show it, and what to do about it."""

    kind: str
    channels: tuple[int, ...]
    message: str


def levels(samples: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each channel's level in dBFS, without its DC offset; minus infinity for silence."""
    with np.errstate(divide="ignore"):
        return 20 * np.log10(np.nan_to_num(samples).std(axis=0, dtype=float))


def check_channels(samples: NDArray[np.float32], channels: Sequence[int]) -> list[Finding]:
    """The faults of the microphones in `channels`, from a second or so of [frame, channel]."""
    if len(samples) < 2:
        return []
    numbers = np.array(sorted(channels))
    signals = samples[:: 1 + len(samples) // MOST_FRAMES].T[numbers].astype(float)  # [mic, frame]
    signals[~np.isfinite(signals)] = 0
    # Differences take out offsets and hum, which all microphones share.
    changes = np.diff(signals)
    products = changes @ changes.T
    level = np.sqrt(products.diagonal())
    if not level.any():
        remedy = "Unmute the device (`alsamixer`), and check that its firmware gives raw channels."
        return [Finding("dead", tuple(numbers.tolist()), f"All microphones are silent. {remedy}")]

    alive = level > DEAD_BELOW * np.median(level)
    same = (products > DUPLICATE * np.outer(level, level)) & np.outer(alive, alive)
    clipping = (np.abs(signals) >= FULL_SCALE).mean(axis=1) > CLIPPED_SHARE
    faults = {
        "dead": (
            ~alive,
            "Check the wiring, and that the array's `channels` are the microphones. "
            "Localization goes on with the others, if enough remain.",
        ),
        "duplicated": (
            same.sum(axis=1) > 1,
            "They carry the same signal: the firmware gives processed audio, or a sound server "
            "copies channels. Flash the raw firmware, and open the card itself by its name.",
        ),
        "clipping": (clipping & alive, "Lower the gain with `alsamixer`."),
    }
    findings = []
    for kind, (affected, remedy) in faults.items():
        if found := tuple(numbers[affected].tolist()):
            listed = ", ".join(map(str, found))
            subject = f"Channels {listed} are" if len(found) > 1 else f"Channel {listed} is"
            findings.append(Finding(kind, found, f"{subject} {kind}. {remedy}"))
    return findings
