"""The separator's stages, in order: a step of samples and its sources in, voices out."""

from collections import deque
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.spectra import Floats, Spectra
from srpnmf_ros.engine.estimate import Source
from srpnmf_ros.separation.beams import Beams, Share
from srpnmf_ros.separation.frames import LAG, STEP, Synthesis
from srpnmf_ros.separation.places import Acoustics, Direction
from srpnmf_ros.separation.reverberation import Dereverberation

LOOK_BACK = 15  # steps; the engine finds a talker sooner than this
LEAD_IN = 3  # steps that a voice starts before its first clear sound
LONGEST_HUSH = 7  # steps; a sound that is followed by more silence is not the start of this speech
MAX_SOUNDS = 2  # that get a place of their own; the others are background
SAME_PLACE = np.cos(np.radians(15))  # a sound this near a talker would take their voice

# What a beam passes while its talker is silent is someone else, and would be transcribed.
PRESENT = 0.045  # the presence that shows a talker to be speaking
SILENT_GAIN = 0.1
FADE = 0.6  # of the gain, in a step of silence

# With less clutter than this the microphone is better than anything made of it.
CLEAN, CLUTTERED = 0.3, 0.65
BLEND_STEP = 0.25  # the most that the blend of the two changes in a step
BLEND_EVERY = 3  # steps


@dataclass(frozen=True, eq=False)
class Voice:
    """A piece of one talker's voice: mono, at 16 kHz, with full scale at ±1."""

    id: int  # the talker's, as the estimates give it
    start: int  # in samples at 16 kHz, from the input's first
    samples: Floats
    active: bool  # the talker is speaking, as the estimates have it

    @property
    def end(self) -> int:
        """Where the next piece starts, unless the talker has gone."""
        return self.start + len(self.samples)


class _Step(NamedTuple):
    number: int
    beams: Beams  # as they were before it
    heard: Spectra  # [frame, mic, bin]
    dry: Spectra
    directions: dict[int, Direction]
    talkers: set[int]


_Divided = tuple[_Step, dict[int, Share]]  # with each source's share of it


class _Output:
    """One talker's way from a beam to samples."""

    def __init__(self) -> None:
        self.synthesis = Synthesis()
        self.blend = self.wanted_blend = 1.0  # the beam's share, beside the plain microphone's
        self._gain = SILENT_GAIN

    def samples(self, id_: int, beams: Beams, step: _Step, share: Share, active: bool) -> Floats:
        voice = beams.listen(id_, step.dry, share)
        self.blend += min(max(self.wanted_blend - self.blend, -BLEND_STEP), BLEND_STEP)
        if self.blend < 1:
            voice += (1 - self.blend) * (step.heard[:, beams.nearest(id_)] - voice)
        speaking = active or share.presence > PRESENT
        self._gain = 1.0 if speaking else max(FADE * self._gain, SILENT_GAIN)
        return self.synthesis.samples(voice * np.float32(self._gain))


class Talkers:
    """The voices that one set of microphones hears."""

    def __init__(
        self, array: MicArray, speed_of_sound: float, frequencies: NDArray[np.floating]
    ) -> None:
        self._dereverberation = Dereverberation(len(array), frequencies)
        self._beams = Beams(Acoustics(array, speed_of_sound, frequencies))
        self._past: deque[_Step] = deque(maxlen=LOOK_BACK)
        self._outputs: dict[int, _Output] = {}
        self._index = 0  # of the next step
        self._unbroken_since = 0  # the first step after the last gap

    def separate(
        self, index: int, heard: Spectra, talkers: Sequence[Source], sounds: Sequence[Source]
    ) -> list[Voice]:
        """The voices in the step with this index, of which heard[frame, mic, bin] is the sound."""
        active = {talker.id: talker.active for talker in talkers}
        if index != self._index:
            self._unbroken_since, voices = index, self.stop()
        else:
            voices = self._end(self._outputs.keys() - active)
        self._index = index + 1
        dry = self._dereverberation.apply(heard, learn=any(active.values()))
        directions = {each.id: each.direction for each in (*talkers, *_apart(sounds, talkers))}
        known = self._past[-1].talkers if self._past else set(active)
        arrivals = {id_: directions[id_] for id_ in active if id_ not in known}
        pending = self._go_back(arrivals) if arrivals else []
        pending = [each for each in pending if each[0].number >= self._unbroken_since]

        step = _Step(index, copy(self._beams), heard, dry, directions, set(active))
        self._past.append(step)
        self._beams.aim(directions)
        shares = self._beams.learn(dry)
        for id_, is_active in active.items():
            output = self._outputs.setdefault(id_, _Output())
            if len(directions) > 1:
                output.wanted_blend = 1.0
            elif index % BLEND_EVERY == 0:
                clutter = self._beams.clutter(id_)
                output.wanted_blend = float(np.interp(clutter, (CLEAN, CLUTTERED), (0, 1)))
            missed = _since_onset(id_, pending) if id_ in arrivals else []
            pieces = [
                output.samples(id_, self._beams, each, parts[id_], is_active)
                for each, parts in (*missed, (step, shares))
            ]
            start = (index - len(missed)) * STEP - LAG
            voices.append(Voice(id_, start, np.concatenate(pieces), is_active))
        return voices

    def stop(self) -> list[Voice]:
        """Let every voice fade out, as before a gap. What has been learned is kept."""
        return self._end(set(self._outputs))

    def _end(self, ids: set[int]) -> list[Voice]:
        start = self._index * STEP - LAG
        return [Voice(n, start, self._outputs.pop(n).synthesis.tail, False) for n in sorted(ids)]

    def _go_back(self, arrivals: dict[int, Direction]) -> list[_Divided]:
        """Hear the last steps anew: other places have taken these talkers' first sounds."""
        self._beams, steps = self._past[0].beams, []
        for old in self._past:
            directions = {
                id_: direction
                for id_, direction in old.directions.items()
                if id_ in old.talkers or _is_apart(direction, list(arrivals.values()))
            }
            step = old._replace(beams=copy(self._beams), directions=arrivals | directions)
            self._beams.aim(step.directions)
            steps.append((step, self._beams.learn(step.dry)))
        self._past.clear()
        self._past.extend(step for step, _ in steps)
        return steps


def _since_onset(id_: int, steps: list[_Divided]) -> list[_Divided]:
    """The steps from just before a talker's first sound, but none that have had their voice."""
    had = [n for n, (step, _) in enumerate(steps) if id_ in step.talkers]
    free = had[-1] + 2 if had else 0  # one more holds the fade
    onset = len(steps)
    for n in reversed(range(free, len(steps))):
        if steps[n][1][id_].presence > PRESENT and onset - n <= LONGEST_HUSH:
            onset = n
    return steps[max(free, onset - LEAD_IN) :]


def _apart(sounds: Sequence[Source], talkers: Sequence[Source]) -> list[Source]:
    directions = [talker.direction for talker in talkers]
    return [each for each in sounds if _is_apart(each.direction, directions)][:MAX_SOUNDS]


def _is_apart(direction: Direction, others: list[Direction]) -> bool:
    return all(np.dot(direction, other) < SAME_PLACE for other in others)
