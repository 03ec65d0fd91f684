"""The running check, on a whole recording and with no engine."""

from typing import NamedTuple

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.periods import Periods
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.checks.channels import check_channels
from srpnmf_ros.checks.delays import FRAME_TIME
from srpnmf_ros.checks.faults import Fault
from srpnmf_ros.checks.monitor import SILENT_LATER, ArrayMonitor
from srpnmf_ros.config.settings import Settings

SAYS_IT_ALL = "shifted", "truncated"  # whatever else was found follows from these


class Examination(NamedTuple):
    """What a recording shows of its array."""

    faults: list[Fault]  # that it had at any time
    verified: bool  # it held enough clear sound to judge the geometry by


def examine(samples: Floats, rate: float, array: MicArray) -> Examination:
    """Check samples[frame, channel] as a `Localizer` would."""
    width, settings = samples.shape[1], Settings()
    channels, period = array.channels_in(width), settings["period"]
    monitor = ArrayMonitor(array, rate, period, settings["speed_of_sound"])
    periods = Periods(len(array), rate, period, round((period + FRAME_TIME) * rate), 0)
    # The monitor has to guess whether a silence will end. Here the whole can be seen.
    faults = {
        each.kind: each for each in check_channels(samples, channels) if each.kind == "silent"
    }
    for each in periods.fill(samples, channels, array.playback_in(width)):
        monitor.check(each)
        for finding in monitor.findings:
            if finding.kind in SAYS_IT_ALL:
                return Examination([finding.in_stream(channels)], True)
            if finding.kind != "silent" or each.time > SILENT_LATER:
                faults[finding.kind] = finding.in_stream(channels)
    return Examination(list(faults.values()), monitor.verified)
