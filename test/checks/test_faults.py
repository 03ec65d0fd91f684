"""A broken array is named, and gives the right talkers or none. A sound one raises no alarm."""

import numpy as np
import pytest
import soundfile
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from plane_wave import RATE, degrees_apart, talker

from srpnmf_ros import Localizer, MicArray, load_array
from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.acoustics.response import response_of
from srpnmf_ros.checks.channels import check_channels
from srpnmf_ros.checks.faults import FaultWarning
from srpnmf_ros.checks.recording import examine

AZIMUTH = 100


def ring(count, radius, **more):
    return MicArray(radius * unit_vectors(np.arange(count) * 2 * np.pi / count), **more)


SQUARE, RING = ring(4, 0.032), ring(6, 0.046)
LINE = MicArray([[x, 0, 0] for x in (0, 0.04, 0.08, 0.12)])
CONE = MicArray([*ring(6, 0.038).positions, [0, 0, 0.07]])
USB, SIX_MIC = load_array("respeaker_usb_v2"), load_array("respeaker_6mic")
ON_SQUARE, ON_RING, ON_USB = (talker(each, AZIMUTH) for each in (SQUARE, RING, USB))
HISS = np.random.default_rng(1).normal(0, 0.01, ON_RING.shape).astype(np.float32)


def run(array, samples, **settings):
    """The localizer, its estimates, and the faults that it told of."""
    told = []
    localizer = Localizer(array, RATE, settings, on_fault=told.append)
    return localizer, localizer.push(samples), told


def named(faults):
    return [(each.kind, *each.channels) for each in faults]


def hears(estimate, azimuth=AZIMUTH):
    return [degrees_apart(np.degrees(s.azimuth), azimuth) < 5 for s in estimate.sources] == [True]


def with_channel(samples, channel, signal):
    samples = samples.copy()
    samples[:, channel] = signal
    return samples


def with_processed(samples):
    """A six-channel ReSpeaker's stream, whose first channel is a mix of the microphones."""
    return with_channel(samples, 0, samples[:, 1:5].mean(axis=1))


def near(array, place, rate=RATE):
    """A source at a place, whose front is curved and fades."""
    ranges = np.linalg.norm(array.positions - place, axis=1)
    frequencies = np.fft.rfftfreq(len(ON_RING) // 2, 1 / rate)
    return through(
        np.exp(-2j * np.pi * frequencies[:, None] * ranges / 343) * ranges.min() / ranges
    )


def through(response):
    """Two seconds of a voice through response[frequency, mic], and the microphones' own noise."""
    voice = np.fft.rfft(ON_RING[: len(ON_RING) // 2, :1], axis=0)
    heard = np.fft.irfft(voice * response, axis=0)
    return np.float32(heard + np.random.default_rng(2).normal(0, 5e-4, heard.shape))


MILD = {
    "dead": (SQUARE, with_channel(ON_SQUARE, 2, 0.1), ("dead", 2), [2]),
    "dead in a line": (LINE, with_channel(talker(LINE, AZIMUTH), 0, 0), ("dead", 0), [0]),
    "dead beside a mix": (USB, with_channel(with_processed(ON_USB), 4, 0), ("dead", 4), [4]),
    "hissing": (RING, with_channel(ON_RING, 1, HISS[:, 0]), ("unrelated", 1), [1]),
    "copied": (RING, ON_RING[:, [0, 1, 2, 3, 4, 2]], ("duplicated", 2, 5), [2, 5]),
    "inverted": (USB, ON_USB * [1, 1, 1, -1, 1, 1], ("inverted", 3), []),
    "late": (RING, with_channel(ON_RING, 3, np.roll(ON_RING[:, 3], 2)), ("misplaced", 3), [3]),
    "clipping": (SQUARE, np.clip(ON_SQUARE * [1, 15, 1, 1], -1, 1), ("clipping", 1), []),
}
FATAL = {
    "muted": (SQUARE, 0 * ON_SQUARE, "silent"),
    "one alive": (SQUARE, ON_SQUARE * [1, 0, 0, 0] + HISS[:, :4] / 500, "dead"),
    "two dead": (SQUARE, ON_SQUARE * [1, 0, 1, 0], "dead"),
    "mono": (SQUARE, ON_SQUARE[:, [0, 0, 0, 0]], "duplicated"),
    "mono, dithered": (SQUARE, ON_SQUARE[:, [0, 0, 0, 0]] + HISS[:, :4] / 500, "duplicated"),
    "one of four copied": (SQUARE, ON_SQUARE[:, [0, 1, 2, 1]], "duplicated"),
    "swapped": (SQUARE, ON_SQUARE[:, [1, 0, 2, 3]], "swapped"),
    "scrambled": (ring(8, 0.1), talker(ring(8, 0.1), 33)[:, [0, 2, 1, 6, 7, 4, 5, 3]], "geometry"),
    "drawn too small": (ring(4, 0.016), ON_SQUARE, "size"),
    "drawn too large": (MicArray(2 * CONE.positions), talker(CONE, AZIMUTH), "size"),
    "loopback first": (SIX_MIC, np.roll(talker(SIX_MIC, AZIMUTH), 2, axis=1), "shifted"),
    "loopback first, playing": (
        SIX_MIC,
        np.hstack([HISS[:, [0, 0]], talker(SIX_MIC, AZIMUTH)[:, :6]]),
        "shifted",
    ),
    # From straight ahead, the delays of these four fit the geometry.
    "first four": (USB, with_processed(talker(USB, 0))[:, :4], "truncated"),
    "first four, late": (
        USB,
        with_channel(ON_USB, 0, np.roll(ON_USB[:, 1], 90))[:, :4],
        "truncated",
    ),
}


@pytest.mark.parametrize(("array", "samples", "fault", "left_out"), MILD.values(), ids=MILD)
def test_it_goes_on_where_enough_is_left(array, samples, fault, left_out):
    localizer, estimates, told = run(array, samples)
    assert named(told) == named(localizer.faults) == [fault]
    assert not told[0].fatal
    assert localizer.dead_channels == left_out
    assert all(map(hears, estimates[20:]))


@pytest.mark.parametrize(("array", "samples", "kind"), FATAL.values(), ids=FATAL)
def test_no_direction_is_ever_given_where_nothing_fits(array, samples, kind):
    localizer, estimates, told = run(array, samples)
    assert tuple(told) == localizer.faults
    assert [(each.kind, each.fatal) for each in told] == [(kind, True)]
    assert not any(each.sources or each.sounds for each in estimates)
    assert [each.kind for each in examine(np.float32(samples), RATE, array).faults] == [kind]


@pytest.mark.parametrize(
    "name",
    [
        "dead",
        "hissing",
        "copied",
        "inverted",
        "late",
        "two dead",
        "mono",
        "swapped",
        "loopback first",
    ],
)
def test_a_fault_is_noticed_when_it_comes_and_forgotten_when_it_goes(name):
    array, broken, *_ = {**MILD, **FATAL}[name]
    sound = talker(array, AZIMUTH)
    localizer, _, told = run(array, sound)
    assert not told
    localizer.push(broken)
    assert localizer.faults
    assert hears(localizer.push(sound)[-1])
    assert (localizer.faults, localizer.dead_channels) == ((), [])


def test_the_cut_into_blocks_changes_no_verdict():
    array, samples, *_ = MILD["late"]
    _, estimates, told = run(array, samples)
    localizer, _, in_blocks = run(array, samples[:0])
    assert [e for part in np.array_split(samples, 57) for e in localizer.push(part)] == estimates
    assert in_blocks == told


def test_a_program_that_never_asks_gets_one_warning():
    with pytest.warns(FaultWarning, match="Channel 2 is dead") as caught:
        Localizer(SQUARE, RATE).push(MILD["dead"][1])
    assert len(caught) == 1


def test_a_shift_says_where_the_microphones_are():
    array, samples, _ = FATAL["loopback first"]
    assert "on channels 2, 3, 4, 5, 6, 7" in examine(samples, RATE, array).faults[0].message


def test_sectors_that_hide_nearly_everything_are_named_until_they_are_mended():
    localizer, _, told = run(SQUARE, ON_SQUARE[:RATE], ignore_sectors=[10, -10])
    assert named(told) == [("sectors",)]
    assert "94 %" in told[0].message
    localizer.configure({"ignore_sectors": [90, -90]})
    localizer.push(ON_SQUARE[:RATE])
    assert not localizer.faults
    assert named(run(LINE, HISS[:RATE, :4], ignore_sectors=[0, 180])[2]) == [("sectors",)]


def test_an_array_on_a_body_is_steered_as_large_as_it_sounds():
    _, estimates, told = run(CONE, talker(MicArray(1.4 * CONE.positions), AZIMUTH))
    assert not told
    assert all(map(hears, estimates[10:]))


def test_digital_silence_before_and_between_speech_is_no_fault():
    pause = np.zeros((3 * RATE, 4), np.float32)
    samples = np.vstack([pause, ON_SQUARE, pause, pause, pause, ON_SQUARE])
    _, estimates, told = run(SQUARE, samples)
    assert not told
    assert hears(estimates[-1])


def test_a_noiseless_source_between_two_microphones_is_no_fault():
    samples = talker(SQUARE, 0)[:, [0, 1, 2, 1]]
    _, estimates, told = run(SQUARE, samples)
    assert not told
    assert hears(estimates[-1], 0)


def test_the_microphones_alone_are_not_taken_for_the_first_four():
    assert examine(ON_USB[:, 1:5], RATE, USB) == ([], True)


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    count=st.sampled_from([2, 3, 4, 5, 8, 32]),
    size=st.sampled_from([0.05, 0.15, 0.6]),
    dimensions=st.integers(1, 3),
    distance=st.sampled_from([0.03, 0.2, 2.0]),
    rate=st.sampled_from([8000, 16000, 44100]),
)
def test_no_source_near_or_far_alarms_a_roughly_built_array(
    seed, count, size, dimensions, distance, rate
):
    random = np.random.default_rng(seed)
    places = np.array([random.permutation(count) for _ in range(3)]).T * size / count
    places[:, dimensions:] = 0
    built = MicArray(places + random.uniform(-0.02, 0.02, places.shape) * size / np.sqrt(count))
    source = places.mean(axis=0) + (size + distance) * unit_vectors(*random.uniform(-3, 3, 2))
    samples = near(built, source, rate) * np.float32(random.uniform(0.8, 1.25, count))
    assert not examine(samples, rate, MicArray(places)).faults


@pytest.mark.parametrize("count", [2, 4, 8])
@pytest.mark.parametrize("body", ["sphere", None])
def test_a_head_is_no_fault_whether_or_not_it_is_declared(count, body):
    head = ring(count, 0.09, body="sphere")
    frequencies = np.fft.rfftfreq(len(ON_RING) // 2, 1 / RATE)
    response = response_of(head, 343).towards(unit_vectors([0.3]), frequencies)[..., 0]
    assert examine(through(response), RATE, MicArray(head.positions, body=body)) == ([], True)


def test_levels_alone_name_the_plain_faults():
    assert check_channels(ON_USB, USB.channels) == []
    assert named(check_channels(ON_USB, [0, 1, 2, 3])) == [("dead", 0)]
    assert named(check_channels(ON_USB[:, [1, 1, 2]], [0, 1, 2])) == [("duplicated", 0, 1)]
    assert named(check_channels(ON_USB, [0, 5])) == [("silent", 0, 5)]


@pytest.mark.parametrize("folder", ["aira", "leuven", "respeaker", "life/field", "life/head"])
def test_real_boards_and_heads_raise_no_alarm(shared_data, folder):
    folder = shared_data / folder
    for each in yaml.safe_load((folder / "truth.yaml").read_text())["recordings"]:
        rate = soundfile.info(folder / each["file"]).samplerate
        samples, _ = soundfile.read(folder / each["file"], 3 * rate, dtype="float32")
        assert not examine(samples, rate, load_array(folder / each["array"])).faults, each["file"]
