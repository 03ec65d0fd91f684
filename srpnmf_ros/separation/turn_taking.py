"""One steady stream for a speech recogniser, which follows whoever has the floor."""

from collections.abc import Sequence

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.separation.frames import RATE
from srpnmf_ros.separation.pipeline import Voice

# All in samples.
PAUSE = RATE // 2  # of not being active, which ends a turn; that is about 0.8 s of silence
LEAD_IN = RATE // 2  # by which a turn's first sound may come before the talker is active
LONGEST_WAIT = 2 * RATE  # a turn that has waited longer is joined where it is
KEPT = 2 * LONGEST_WAIT
LONGEST_GAP = RATE  # of silence for lost audio; it only has to end a sentence
FADE = RATE // 100


class _Talker:
    """The last seconds of a voice, and its latest turn."""

    def __init__(self) -> None:
        self._pieces: list[Voice] = []
        self.began = self.ended = self.end = -KEPT
        self.played = -KEPT  # up to where

    def add(self, voice: Voice) -> None:
        if voice.active:
            if voice.start - self.ended > PAUSE:
                self.began = voice.start - (LEAD_IN if voice.start == self.end else 0)
            self.ended = voice.end
        self.end = voice.end
        self._pieces.append(voice)

    def keep(self, first: int) -> bool:
        """Forget what ends before this sample, and say whether anything is left."""
        self._pieces = [each for each in self._pieces if each.end > first]
        return bool(self._pieces)

    def samples(self, start: int, count: int) -> Floats:
        samples = np.zeros(count, np.float32)
        for piece in self._pieces:
            first, last = max(start, piece.start), min(start + count, piece.end)
            if first < last:
                part = piece.samples[first - piece.start : last - piece.start]
                samples[first - start : last - start] = part
        return samples


class Floor:
    """Plays one talker at a time, each turn from its first sound to its last.

    A turn is known only after it has begun, so the stream runs that much behind until it ends.
    """

    def __init__(self) -> None:
        self.holder = 0  # the id of the talker who is played, or 0
        self._talkers: dict[int, _Talker] = {}
        self._now = self._cursor = 0

    def push(self, voices: Sequence[Voice], now: int, chosen: int = 0) -> Floats:
        """The stream's samples up to `now`, where the voices are complete.

        With a `chosen` id, only that talker is played.
        """
        for voice in voices:
            self._talkers.setdefault(voice.id, _Talker()).add(voice)
        voiced = now - min((voice.start for voice in voices), default=now)
        count, self._now = min(now - self._now, voiced + LONGEST_GAP), now
        if count <= 0:
            return np.zeros(0, np.float32)
        live = now - count
        self._talkers = {n: each for n, each in self._talkers.items() if each.keep(live - KEPT)}
        if self._cursor < live - LONGEST_WAIT:
            self._cursor = live

        samples = self._samples(self.holder, self._cursor, count)
        holder, cursor = self._choose(live, chosen)
        if (holder, cursor) != (self.holder, self._cursor):
            fade = np.minimum(np.arange(count, dtype=np.float32) / FADE, 1)
            samples += fade * (self._samples(holder, cursor, count) - samples)
        self.holder, self._cursor = holder, cursor + count
        if holder in self._talkers:
            self._talkers[holder].played = self._cursor
        return samples

    def _choose(self, live: int, chosen: int) -> tuple[int, int]:
        """Whom to play, and from where."""
        holder = self.holder if chosen in (0, self.holder) else 0
        current = self._talkers.get(holder)
        if current and (live - current.ended <= PAUSE or self._cursor < current.ended):
            return holder, self._cursor
        waiting = [
            (talker.began, id_)
            for id_, talker in self._talkers.items()
            if chosen in (0, id_) and talker.ended > max(talker.played, live - LONGEST_WAIT)
        ]
        for began, id_ in sorted(waiting):
            if began >= live - LONGEST_WAIT:
                return id_, min(max(began, self._talkers[id_].played), live)
            if live - self._talkers[id_].ended <= PAUSE:
                return id_, live
        return 0, live

    def _samples(self, id_: int, start: int, count: int) -> Floats:
        talker = self._talkers.get(id_)
        return talker.samples(start, count) if talker else np.zeros(count, np.float32)
