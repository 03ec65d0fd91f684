"""The running check of an array: which microphones to use, and what is wrong with the rest."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MAX_APERTURE, MicArray
from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.checks.channels import ChannelLevels
from srpnmf_ros.checks.delays import DelayMeter
from srpnmf_ros.checks.faults import Finding
from srpnmf_ros.checks.fit import usable_part
from srpnmf_ros.checks.layout import Layout
from srpnmf_ros.checks.schedule import WHEN_SURE, WHILE_DEAF, WHILE_UNSURE, Schedule
from srpnmf_ros.checks.shift import Shift
from srpnmf_ros.checks.truncation import Truncation
from srpnmf_ros.checks.wiring import Wiring

ONSET = 1.4  # level over the floor; steady sound may come through the robot's own frame
AT_ONCE = 0.35  # s from the start, in which there is no floor to compare with
PLAYING = 4e-3  # of full scale, on a playback channel
HOLD = 1.0  # s for which a suspicion keeps directions back, if no more is heard
# Recordings often begin with digital silence, and some have it between utterances.
SILENT_AT_FIRST, SILENT_LATER = 3.5, 10.0  # s


class ArrayMonitor:
    """Watches the microphones: closely at the start and after a change, and then seldom."""

    def __init__(self, array: MicArray, rate: float, period: float, speed_of_sound: float) -> None:
        self._whole, self._rate, self._period = array, rate, period
        self._meter, self._wiring = DelayMeter(rate, speed_of_sound), Wiring(array)
        self._schedule = Schedule()
        # A fixed order makes the result exactly the same however the channels are numbered.
        self._order: tuple[int, ...] = tuple(np.lexsort(array.positions.T).tolist())

        self.in_use = self._order  # too few to make an array, perhaps, while deaf
        # Of those microphones, as large as it sounds. The same choice gives the same object.
        self.array = _steered(array, self._order, 1.0) or array
        self.findings: tuple[Finding, ...] = ()
        self.deaf = False  # no direction can be trusted
        self.misled = False  # this period has shown that the earlier directions were wrong

        self._working, self._useless = list(self._order), frozenset[int]()
        self._layout: Layout | None = Layout(self.array, self._working)
        self._shift: Shift | None = None
        self._truncation: Truncation | None = None
        self._columns = array.channels or tuple(range(len(array)))
        self._inverted: tuple[int, ...] = ()
        self._evidence: object = None
        self._stretch = 1.0
        self._time, self._hold_until, self._silent_at = 0.0, 0.0, SILENT_AT_FIRST

    @property
    def first(self) -> int:
        """A microphone that works, if any does."""
        return (self.in_use or self._order)[0]

    @property
    def verified(self) -> bool:
        """Whether enough clear sound has been heard to judge the geometry by."""
        return bool(self._layout and self._layout.judged)

    def check(self, period: Period) -> None:
        """Take each period in turn."""
        self._time += self._period
        self.misled, schedule = False, self._schedule
        if period.skipped:  # the device may have been opened anew
            schedule.start_over()
        if self._time < schedule.levels_due and self._time < schedule.delays_due:
            return
        if (columns := period.channels[: len(self._order)]) != self._columns:
            narrowed = self._whole.channels not in (None, columns)
            self._columns = columns
            self._truncation = Truncation(self._whole, columns) if narrowed else None
        levels = ChannelLevels(period.samples)
        if levels.loudest:
            self._silent_at = self._time + SILENT_LATER
            self._look(period, levels)
        else:
            schedule.start_over()
        self._decide(period)

    def select(self, sound: NDArray) -> NDArray:
        """Of samples or spectra [time, mic, ...], the microphones in use, righted if inverted."""
        chosen = sound.take(self.in_use, axis=1)
        for mic in self._inverted:
            chosen[:, self.in_use.index(mic)] *= -1
        return chosen

    def _look(self, period: Period, levels: ChannelLevels) -> None:
        time, wiring, schedule = self._time, self._wiring, self._schedule
        wiring.follow(levels)
        onset = max(wiring.rises) > ONSET or time < AT_ONCE
        if onset or time >= schedule.levels_due:
            wiring.see(levels, time, symmetric=bool(self._layout and self._layout.exact))
            schedule.saw_levels(time, again=wiring.restless)
        urgent = wiring.uneasy or bool(self._shift and self._shift.suspect)
        if wiring.suspect:
            self._hear(period, levels)
        elif urgent or time >= schedule.delays_due:
            if onset and (urgent or not _playing(period)):
                self._hear(period, levels)
            else:
                schedule.wait_for_sound(time)

    def _hear(self, period: Period, levels: ChannelLevels) -> None:
        # The silence before the stream's first sample would pass for an onset.
        samples = period.samples[-round(period.time * self._rate) :]
        heard, arrival = self._meter.measure(samples, self._working), None
        if heard:
            self._wiring.hear(heard.scores(), levels)
            arrival = None if self._wiring.uneasy else heard.arrival(self._working)
        layout, shift, telling = self._layout, self._shift, False
        if layout and arrival and (telling := layout.is_telling(arrival) and not _playing(period)):
            layout.add(arrival)
        if shift:
            shift.hear(period, self._meter, clear=arrival is not None)
        if self._truncation and not self._useless:
            self._truncation.hear(self._meter.differences(samples))
        if not any(each and each.suspect for each in (layout, self._truncation)):
            self._hold_until = 0
        elif telling or (self._truncation and self._truncation.suspect):
            self._hold_until = self._time + HOLD

        if self.deaf:
            longest = WHILE_DEAF
        elif self.verified and all(each.kind in ("dead", "clipping") for each in self.findings):
            longest = WHEN_SURE  # a dead microphone's return shows in its level
        else:
            longest = WHILE_UNSURE
        eager = self._wiring.uneasy or bool((layout and layout.uneasy) or (shift and shift.suspect))
        self._schedule.heard_delays(self._time, telling, eager, longest)

    def _decide(self, period: Period) -> None:
        """From the evidence so far to the microphones in use and the findings."""
        wiring, silent = self._wiring, self._time > self._silent_at
        if wiring.broken.keys() | wiring.duplicated != self._useless:
            self._regroup(period)
        layout, shift = self._layout, self._shift
        holding = self._time < self._hold_until or bool(shift and shift.suspect)
        holding |= wiring.suspect
        evidence = (
            (silent, holding, self._working, wiring.duplicated, wiring.clipping),
            layout and (layout.fault, layout.inverted, layout.stretch),
            shift and (shift.fault, shift.suspect),
            self._truncation and self._truncation.found,
        )
        if evidence == self._evidence:
            return
        self._evidence = evidence
        if silent:
            self.findings, self.deaf = (Finding("silent", tuple(self._order), fatal=True),), True
            return

        findings = self._findings()
        out = {mic for each in findings if each.left_out for mic in each.mics}
        in_use = tuple(mic for mic in self._order if mic not in out)
        inverted = tuple(mic for mic in layout.inverted if mic in in_use) if layout else ()
        stretch = layout.stretch if layout and list(in_use) == layout.mics else 1.0
        changed = (inverted, stretch) != (self._inverted, self._stretch)
        changed |= bool(layout and layout.fault) and in_use != self.in_use
        if part := _steered(self._whole, in_use, stretch):
            self.array = part
        else:
            findings = [each._replace(fatal=each.fatal or each.left_out) for each in findings]
        deaf = holding or any(each.fatal for each in findings)
        # Tracks that were made while the array fitted are kept, unless it goes deaf.
        proven = bool(layout and layout.proven)
        self.misled = (changed and not proven) or (deaf and not self.deaf)
        if self.findings != tuple(findings):
            self._schedule.start_over()
        self.findings, self.deaf = tuple(findings), deaf
        self.in_use, self._inverted, self._stretch = in_use, inverted, stretch

    def _regroup(self, period: Period) -> None:
        """Begin again with the microphones that work now."""
        useless = self._useless = frozenset({*self._wiring.broken, *self._wiring.duplicated})
        self._working = [mic for mic in self._order if mic not in useless]
        part = usable_part(self._whole, self._working)
        self._layout = Layout(part, self._working) if part else None
        self._shift = Shift(self._whole, useless) if useless else None
        if self._shift:
            self._shift.hear(period, self._meter, clear=False)
        self._schedule.start_over()

    def _findings(self) -> list[Finding]:
        if self._shift and self._shift.fault:
            return [self._shift.fault]
        if self._shift and self._shift.suspect:
            return []  # "dead" would be the wrong diagnosis of a shift
        findings, layout = self._wiring.findings(), self._layout
        if layout:
            findings += [layout.fault] if layout.fault else []
            findings += [Finding("inverted", layout.inverted)] if layout.inverted else []
        return self._truncation.explain(findings) if self._truncation else findings


@lru_cache(maxsize=16)
def _steered(array: MicArray, mics: tuple[int, ...], stretch: float) -> MicArray | None:
    part = usable_part(array, list(mics))
    if part and 1 < stretch < MAX_APERTURE / part.aperture:
        return MicArray(stretch * part.positions)
    return part


def _playing(period: Period) -> bool:
    """The robot's loudspeakers are too near, and too often two, to judge a geometry by."""
    return period.playback is not None and np.ptp(period.playback, axis=0).max() > PLAYING
