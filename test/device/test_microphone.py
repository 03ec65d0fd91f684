"""Capture through real PortAudio, from a device that fails."""

import os
import signal
import time
from contextlib import suppress

import numpy as np
import pytest
from virtual_microphone import needs_pulseaudio

from srpnmf_ros.config.arrays import load_array_file
from srpnmf_ros.io.device.choice import DeviceError
from srpnmf_ros.io.device.microphone import Microphone, list_devices, request_for

pytestmark = needs_pulseaudio
PRESET = load_array_file("respeaker_usb_v2")


@pytest.fixture
def microphone(device):
    with Microphone(request_for(PRESET, device.name)) as microphone:
        yield microphone


def until(microphone, condition=lambda block: True):
    """The first block that meets the condition, whatever goes wrong before it."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(DeviceError):
            if condition(block := microphone.read()):
                return block
    pytest.fail("no such block came")


def fails(microphone, cause):
    with pytest.raises(DeviceError, match=cause):
        microphone.record(30)


def test_samples_arrive_exactly_and_in_order(device, microphone):
    ramp = (np.arange(16000 * 30)[:, None] + 1000 * np.arange(6)).astype(np.int16)
    device.play(ramp)
    until(microphone, lambda block: block.samples[0].any())
    heard = (microphone.record(0.5) * 32768).astype(np.int16)
    assert (heard == heard[0, 0] + ramp[: len(heard)]).all()


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"name": "laptop"}, "not found.*'laptop'"),
        ({"busy": True}, "busy.*Stop the program"),
        ({"fixed_channels": 1}, "too few channels: 1.*firmware"),
    ],
)
def test_absent_busy_and_too_few_channels_are_three_messages(device, microphone, form, cause):
    device.list_as(device.pcm(**form))
    fails(microphone, cause)
    device.list_as(device.pcm())
    assert until(microphone).first_sample == 0


def test_an_unplugged_device_resumes_under_another_index_with_the_gap_marked(device, microphone):
    before = until(microphone)
    device.unplug()
    with pytest.raises(DeviceError, match=r"disconnected|hangs"):
        while True:
            before = microphone.wait()
    device.list_as(device.pcm("vmic 2", fixed_channels=2), device.pcm())
    fails(microphone, "not found")
    returned = time.time_ns()
    device.plug()
    after = until(microphone)
    assert returned < after.end_stamp_ns < time.time_ns() + 10**8
    assert {each.name: each.index for each in list_devices()}["vmic"] > 0
    assert microphone.lost_samples > 0
    elapsed = (after.stamp_ns - before.stamp_ns) / 1e9
    assert (after.first_sample - before.first_sample) / 16000 == pytest.approx(elapsed, abs=0.3)


def test_a_hung_device_is_given_up_and_opened_again(device, microphone):
    until(microphone)
    device.hang()
    fails(microphone, "hangs")
    device.resume()
    until(microphone)
    assert microphone.lost_samples > 16000


def test_a_reader_that_falls_behind_loses_the_oldest_audio_and_knows_how_much(microphone):
    expected = until(microphone).end_sample
    while (block := microphone.wait()).first_sample == expected:
        expected = block.end_sample
        assert expected < 16000 * 20
        time.sleep(0.3)  # the fault itself: it reads at a third of the pace
    assert block.first_sample - expected == microphone.lost_samples


def test_a_crash_of_portaudio_is_only_a_gap(microphone):
    until(microphone)
    os.kill(microphone._process._child.pid, signal.SIGKILL)
    fails(microphone, "disconnected")
    until(microphone)
    assert microphone.lost_samples > 0


def test_a_missing_library_stays_the_reported_cause(microphone, tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    for _ in range(3):
        fails(microphone, "apt install libportaudio2")


def test_stamps_follow_a_step_of_the_clock(device):
    step = 0

    def now_ns():
        return time.time_ns() + step

    with Microphone(request_for(PRESET, device.name), now_ns) as microphone:
        before = until(microphone)
        step = -3600 * 10**9
        after = until(microphone)
    assert after.stamp_ns - before.stamp_at(after.first_sample) == pytest.approx(step, abs=1e9)
