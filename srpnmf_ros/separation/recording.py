"""The voices of a stream of blocks, on one timeline."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.io.stream import Block, Continuity, Stream
from srpnmf_ros.separation.files import check_length
from srpnmf_ros.separation.frames import RATE
from srpnmf_ros.separation.pipeline import Voice
from srpnmf_ros.separation.separator import Separator


class VoiceStream:
    """A separator that takes its sample rate from the audio. Its timeline outlasts a restart."""

    def __init__(self, array: MicArray, settings: Mapping[str, object] | None = None) -> None:
        self._array, self._settings = array, settings
        self._separator: Separator | None = None
        self._continuity = Continuity()
        self._origin = 0  # where the separator's own timeline starts

    @property
    def length(self) -> int:
        """Of the audio so far and its gaps, in samples at 16 kHz."""
        return round(self._continuity.elapsed * RATE)

    @property
    def complete(self) -> int:
        """The sample up to which the running voices have been given."""
        return self._origin + (self._separator.complete if self._separator else 0)

    def push(self, block: Block, estimates: Sequence[Estimate]) -> list[Voice]:
        """The pieces of voice that a block and its estimates complete."""
        length, restarts, voices = self.length, self._continuity.restarts, []
        self._continuity.add(block)
        if not self._separator or self._continuity.restarts > restarts:
            voices = self.finish()
            self._separator = Separator(self._array, block.sample_rate, self._settings)
            self._origin = length
        pieces = self._separator.push(block.samples, estimates, first_sample=block.first_sample)
        return voices + self._placed(pieces)

    def finish(self) -> list[Voice]:
        """The rest of each voice."""
        separator, self._separator = self._separator, None
        return self._placed(separator.finish()) if separator else []

    def _placed(self, voices: list[Voice]) -> list[Voice]:
        return [replace(voice, start=self._origin + voice.start) for voice in voices]


def separate(
    blocks: Iterable[Block], array: MicArray, settings: Mapping[str, object] | None = None
) -> dict[int, Floats]:
    """Each talker's whole voice by id: at 16 kHz, as long as the audio, and silent while absent."""
    engine, stream, voices = Stream(array, settings), VoiceStream(array, settings), []
    for block in blocks:
        voices += stream.push(block, [estimate for estimate, _ in engine.push(block)])
    check_length(stream.length)
    return joined(voices + stream.finish(), stream.length)


def joined(voices: Sequence[Voice], length: int) -> dict[int, Floats]:
    """`length` samples for each id, with its pieces in their places."""
    whole = {id_: np.zeros(length, np.float32) for id_ in sorted({each.id for each in voices})}
    for voice in voices:
        whole[voice.id][voice.start : voice.end] = voice.samples[: max(0, length - voice.start)]
    return whole
