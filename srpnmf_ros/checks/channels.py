"""Silent, dead, duplicated or clipping channels, from the levels in one stretch of samples."""

from collections.abc import Collection, Sequence

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.checks.faults import Fault, Finding

FAINT = 0.01  # of the middle microphone's level: 40 dB down, which no shadow explains
QUIET = 0.07  # of the loudest's: 23 dB down, which a shadow or a very near source may explain
DUPLICATE = 1 - 1e-6  # correlation; two microphones' own noise keeps them well below it
DITHER = 1e-4  # of full scale; copies differ by less when each is dithered to 16 bits
DITHERED_DUPLICATE = 0.999  # correlation; such copies reach it when the sound is loud
FULL_SCALE = 0.99, 1.01  # floats that go past it are loud, but whole
CLIPPED_SHARE = 0.002  # of the samples
RESOLVED_SHARE = 0.25  # of the samples must change, or they hold little but rounding
MOST_SAMPLES = 2000  # that are looked at


class ChannelLevels:
    """Of samples[sample, mic]."""

    def __init__(self, samples: Floats) -> None:
        self._signals = samples.T[:, :: 1 + len(samples) // (MOST_SAMPLES + 1)]
        # Differences take out offsets and hum, which all microphones share.
        self._changes = self._signals[:, 1:] - self._signals[:, :-1]
        self._products = self._changes.dot(self._changes.T)
        self.each: list[float] = [power**0.5 for power in self._products.diagonal().tolist()]
        self.loudest, self.middle = max(self.each), sorted(self.each)[len(self.each) // 2]

    def faint(self) -> set[int]:
        return self.below(FAINT * self.middle)

    def quiet(self) -> set[int]:
        return self.below(QUIET * self.loudest)

    def duplicated(self, known: Collection[int] = ()) -> set[int]:
        """Those `known` to be copies stay so in a pause, when dither is all that they hold."""
        products, perfect = np.abs(self._products), np.multiply.outer(self.each, self.each)
        alike = products > DITHERED_DUPLICATE * perfect
        if not known and np.count_nonzero(alike) <= np.count_nonzero(self.each):
            return set()
        alike[np.ix_(list(known), list(known))] = True
        powers = products.diagonal()
        close = powers[:, None] + powers - 2 * products < DITHER**2 * self._changes.shape[1]
        same = (products > DUPLICATE * perfect) | (alike & close)
        found = set(np.flatnonzero(same.sum(axis=1) > 1).tolist()) - self.faint()
        return found if known or self._resolved() else set()

    def clipping(self) -> set[int]:
        sizes, (low, high) = np.abs(self._signals), FULL_SCALE
        if sizes.max() < low:
            return set()
        clipped = ((sizes >= low).mean(axis=1) > CLIPPED_SHARE) & (sizes.max(axis=1) < high)
        return set(np.flatnonzero(clipped).tolist()) - self.faint()

    def below(self, limit: float) -> set[int]:
        found = {mic for mic, level in enumerate(self.each) if level <= limit}
        return found if found and self._resolved() else set()

    def _resolved(self) -> bool:
        changes = self._changes[self.each.index(self.loudest)]
        return bool(np.count_nonzero(changes) > RESOLVED_SHARE * len(changes))


def check_channels(samples: Floats, channels: Sequence[int]) -> list[Fault]:
    """The plain faults of `channels` in a second or more of samples[frame, channel].

    This is for where no engine runs. It needs no geometry, and so finds less than the engine does.
    """
    if len(samples) < 2:
        return []
    signals = samples[:: 1 + len(samples) // MOST_SAMPLES].T.take(channels, axis=0)
    signals[~np.isfinite(signals)] = 0
    levels = ChannelLevels(signals.T)
    if not levels.loudest:
        return [Finding("silent", tuple(range(len(channels)))).in_stream(channels)]
    found = {
        # Over so long a time, a quiet microphone is in no passing shadow.
        "dead": levels.below(max(QUIET * levels.middle, FAINT * levels.loudest)),
        "duplicated": levels.duplicated(),
        "clipping": levels.clipping(),
    }
    return [Finding(kind, tuple(mics)).in_stream(channels) for kind, mics in found.items() if mics]
