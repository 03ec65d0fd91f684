"""The running check of an array: which microphones to use, and what is wrong with the rest."""

from functools import lru_cache

import numpy as np

from srpnmf_ros.acoustics.geometry import MAX_APERTURE, MicArray
from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.acoustics.spectra import Spectra
from srpnmf_ros.checks.channels import Levels
from srpnmf_ros.checks.delays import DelayMeter
from srpnmf_ros.checks.faults import Finding
from srpnmf_ros.checks.fit import usable_part
from srpnmf_ros.checks.layout import Layout
from srpnmf_ros.checks.shift import Shift
from srpnmf_ros.checks.wiring import Wiring

LEVELS_EVERY = 0.5  # s
DELAYS_EVERY = 0.3, 8.0  # s, when all has just settled and at the most
SLOWING = 1.3  # of that interval, with each measurement that changes nothing
EAGER_TRIES = 40  # measurements in a row without a clear wave front
ONSET = 1.4  # level over the floor; steady sound may come through the robot's own frame
AT_ONCE = 0.35  # s from the start, in which there is no floor to compare with
PLAYING = 1e-3  # of full scale, on a playback channel
DOZE = 10.0  # s of nothing new, after which an onset is looked for less often
HOLD = 1.0  # s for which a suspicion keeps directions back, if no more is heard
# Recordings often begin with digital silence, and some have it between utterances.
SILENT_AT_FIRST, SILENT_LATER = 3.5, 10.0  # s


class ArrayMonitor:
    """Watches the microphones: closely at the start and after a change, and then seldom."""

    def __init__(self, array: MicArray, rate: float, period: float, speed_of_sound: float) -> None:
        self._whole, self._rate, self._period = array, rate, period
        self._meter, self._wiring = DelayMeter(rate, speed_of_sound), Wiring(array)
        # A fixed order makes the result exactly the same however the channels are numbered.
        self._order: list[int] = np.lexsort(array.positions.T).tolist()
        self._working = self._order
        self._broken: set[int] = set()
        # Of the microphones in use, as large as it sounds; the same object for the same choice.
        self.array = _steered(array, tuple(self._order), 1.0) or array
        self._layout: Layout | None = Layout(self.array, self._order)
        self._shift: Shift | None = None
        self.in_use, self._stretch, self._enough = tuple(self._order), 1.0, True
        self._inverted: tuple[int, ...] = ()
        self._state: object = None
        self.findings: tuple[Finding, ...] = ()
        self.deaf = False  # no direction can be trusted
        self.misled = False  # this period has shown that the earlier directions were wrong

        self._time = self._levels_due = self._delays_due = self._hold_until = self._heard_at = 0.0
        self._silent_at = SILENT_AT_FIRST
        self._interval, self._tries = DELAYS_EVERY[0], 0

    @property
    def verified(self) -> bool:
        """Whether enough clear sound has been heard to judge the geometry by."""
        return bool(self._layout and self._layout.judged)

    def check(self, period: Period) -> None:
        """Take each period in turn."""
        if not isinstance(period, Period):  # from a front end that hands over only the samples
            period = Period(
                0,
                0,
                0,
                period,
                None,
                period,
                self._whole.channels or tuple(range(len(self._order))),
            )
        self._time += self._period
        self.misled = False
        if period.skipped:  # the device may have been opened anew
            self._look_closely()
        if self._time < self._levels_due and self._time < self._delays_due:
            return

        levels = Levels(period.samples)
        if not levels.loudest:
            self._look_closely()
        else:
            self._silent_at = self._time + SILENT_LATER
            self._wiring.follow(levels)
            onset = max(self._wiring.rises) > ONSET or self._time < AT_ONCE
            if self._time >= self._levels_due or onset:
                self._see(levels)
            if self._time >= self._delays_due and (onset or self._wiring.restless):
                self._hear(period, levels)
                self._heard_at = self._time
            elif self._time > self._heard_at + DOZE:
                self._delays_due = max(self._delays_due, self._time + LEVELS_EVERY / 2)
        self._decide(period)

    def select(self, spectra: Spectra) -> Spectra:
        """Of spectra[frame, mic, bin], those of the microphones in use, put right if inverted."""
        chosen = spectra.take(self.in_use, axis=1)
        for mic in self._inverted:
            chosen[:, self.in_use.index(mic)] *= -1
        return chosen

    def _look_closely(self) -> None:
        self._levels_due = self._delays_due = self._tries = 0
        self._interval = DELAYS_EVERY[0]

    def _see(self, levels: Levels) -> None:
        wiring = self._wiring
        wiring.see(levels, self._time, symmetric=bool(self._layout and self._layout.exact))
        self._levels_due = 0 if wiring.restless else self._time + LEVELS_EVERY - self._period / 2
        if wiring.uneasy or (wiring.alike and not wiring.duplicated):
            self._delays_due = 0

    def _hear(self, period: Period, levels: Levels) -> None:
        """Correlate the microphones, and choose when to do so again."""
        # The silence before the stream's first sample would pass for an onset.
        samples = period.samples[-round(period.time * self._rate) :]
        heard, arrival = self._meter.measure(samples, self._working), None
        if heard:
            self._wiring.hear(heard.scores(), levels)
            arrival = heard.arrival(self._working)
        layout, shift = self._layout, self._shift
        # The robot's loudspeakers are too near, and too often two, to judge a geometry by.
        playing = period.playback is not None and period.playback.std(axis=0).max() > PLAYING
        if layout and arrival and not playing:
            layout.add(arrival, strict=self._may_be_truncated(period))
            self._tries = 0
            self._hold_until = self._time + HOLD if layout.suspect else 0
        if shift:
            shift.hear(period, self._meter, clear=arrival is not None)

        self._tries += 1
        unsure = (layout and layout.uneasy) or (shift and shift.suspect)
        if self._wiring.uneasy or (unsure and self._tries < EAGER_TRIES):
            return
        if arrival or self._tries % 3 == 0:  # two in three are not clear, and are tried again
            self._delays_due = self._time + self._interval
            self._interval = min(SLOWING * self._interval, DELAYS_EVERY[1])

    def _decide(self, period: Period) -> None:
        """From the evidence so far to the microphones in use and the findings."""
        wiring, silent = self._wiring, self._time > self._silent_at
        if wiring.broken.keys() != self._broken:
            self._regroup(period)
        layout, shift = self._layout, self._shift
        holding = self._time < self._hold_until or bool(shift and shift.suspect)
        holding |= len(wiring.alike) == len(self._order)
        state = (
            (silent, holding, self._working, wiring.duplicated, wiring.clipping),
            layout and (layout.fault, layout.inverted, layout.stretch),
            shift and shift.fault,
        )
        if state == self._state:
            return
        self._state, self._interval = state, DELAYS_EVERY[0]
        if silent:
            self.findings, self.deaf = (Finding("silent", tuple(self._order), fatal=True),), True
            return

        findings = self._findings(period)
        out = {mic for each in findings if each.left_out for mic in each.mics}
        in_use = tuple(mic for mic in self._order if mic not in out)
        inverted = tuple(mic for mic in layout.inverted if mic in in_use) if layout else ()
        stretch = layout.stretch if layout and list(in_use) == layout.mics else 1.0
        changed = inverted != self._inverted or stretch != self._stretch
        if in_use != self.in_use or stretch != self._stretch:
            self._use(in_use, stretch)
            changed |= bool(layout and layout.fault and not layout.proven)
        if not self._enough:
            findings = [each._replace(fatal=each.fatal or each.left_out) for each in findings]
        deaf = holding or any(each.fatal for each in findings)
        self.misled = changed or (deaf and not self.deaf)
        self.findings, self.deaf, self._inverted = tuple(findings), deaf, inverted

    def _regroup(self, period: Period) -> None:
        """Begin again with the microphones that work now."""
        broken = self._broken = set(self._wiring.broken)
        self._working = [mic for mic in self._order if mic not in broken]
        part = usable_part(self._whole, self._working)
        self._layout = Layout(part, self._working) if part else None
        self._shift = Shift(self._whole, broken) if broken else None
        if self._shift:
            self._shift.hear(period, self._meter, clear=False)
        self._look_closely()

    def _findings(self, period: Period) -> list[Finding]:
        if self._shift and self._shift.fault:
            return [self._shift.fault]
        findings, layout = self._wiring.findings(), self._layout
        if layout and not self._wiring.duplicated:
            findings += [layout.fault] if layout.fault else []
            findings += [Finding("inverted", layout.inverted)] if layout.inverted else []
        if self._may_be_truncated(period) and len(self._wiring.duplicated) < len(self._order):
            first = min(self._whole.channels or [0])  # channels before it would be processed audio
            for each in findings:
                processed = any(period.channels[mic] < first for mic in each.mics)
                if (each.fatal or processed) and each.kind not in ("dead", "clipping", "size"):
                    width = str(self._whole.stream_channels)
                    return [Finding("truncated", tuple(self._order), fatal=True, detail=width)]
        return findings

    def _may_be_truncated(self, period: Period) -> bool:
        """Whether the audio is narrower than the device's, and is taken for its microphones."""
        channels = self._whole.channels
        return bool(channels) and period.channels[: len(self._order)] != channels

    def _use(self, mics: tuple[int, ...], stretch: float) -> None:
        part = _steered(self._whole, mics, stretch)
        self.in_use, self._stretch, self._enough = (
            mics if part else self.in_use,
            stretch,
            part is not None,
        )
        self.array = part or self.array


@lru_cache(maxsize=16)
def _steered(array: MicArray, mics: tuple[int, ...], stretch: float) -> MicArray | None:
    part = usable_part(array, list(mics))
    if part and 1 < stretch < MAX_APERTURE / part.aperture:
        return MicArray(stretch * part.positions)
    return part
