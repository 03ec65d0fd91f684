"""What the robot plays is nobody, and people are heard through it."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from rooms import RATE, SQUARE, heard, hears, person, share

from srpnmf_ros import Localizer, MicArray
from srpnmf_ros.acoustics.echo import EchoCanceller
from srpnmf_ros.evaluation.scene import VOICES
from srpnmf_ros.evaluation.sources import Loudspeaker

ROBOT = MicArray(SQUARE.positions, channels=range(4), playback_channels=[4])
STEREO = MicArray(SQUARE.positions, channels=range(4), playback_channels=[4, 5])
SECONDS, BLOCK = 6, RATE // 10
SIDE = 150  # the loudspeaker's azimuth


def speaking(*people, audio=VOICES[2], azimuth=SIDE, start=0.53, delay=0.02, **room):
    """The robot is 25 dB louder than the people."""
    speaker = Loudspeaker(audio, azimuth, distance=0.12, start=start, level_db=25, delay=delay)
    return heard(ROBOT, *people, seconds=SECONDS, loudspeaker=speaker, **room)


def tune(seed):
    """Plucked notes, four a second."""
    time = np.arange(RATE // 4) / RATE
    pitches = 220 * 2 ** (np.random.default_rng(seed).integers(0, 24, 4 * SECONDS) / 12)
    partials = np.arange(1, 9)[:, None, None]
    notes = np.sin(2 * np.pi * partials * pitches[:, None] * time) / partials
    return 0.1 * (notes.sum(axis=0) * np.exp(-12 * time)).ravel()


def listen(samples, array=ROBOT):
    return Localizer(array, RATE).push(samples)


def nothing(estimates):
    return not any(each.sources or each.sounds for each in estimates)


def after(seconds, estimates):
    return [each for each in estimates if each.time >= seconds]


@pytest.fixture(scope="module")
def alone():
    return speaking()


@pytest.fixture(scope="module")
def interrupted():
    return speaking(person(40, start=3))


@pytest.fixture(scope="module")
def talker():
    return heard(SQUARE, 40, seconds=SECONDS)


def test_the_robot_is_nobody_from_its_first_syllable(alone):
    assert nothing(listen(alone))
    assert hears(listen(alone[:, :4], SQUARE)[-1], SIDE)


def test_nor_when_the_stream_begins_in_mid_word(alone):
    assert nothing(listen(alone[round(1.33 * RATE) :]))


@pytest.mark.parametrize("delay", [0.0, 0.3])
def test_the_playback_may_lead_by_little_or_much(delay):
    assert nothing(listen(speaking(delay=delay)))


def test_two_loudspeakers_play_music_and_a_person_is_heard():
    left = speaking(person(40, start=3), audio=tune(1))
    right = speaking(audio=tune(2), azimuth=-SIDE, snr_db=60)
    samples = np.column_stack([left[:, :4] + right[:, :4] / 2, left[:, 4], right[:, 4]])
    estimates = listen(samples, STEREO)
    assert nothing(estimates[:30])
    assert share(hears(each, 40) for each in after(3.6, estimates)) > 0.8


def test_a_person_is_heard_through_the_robot(interrupted):
    estimates = listen(interrupted)
    assert nothing(estimates[:30])
    assert share(hears(each, 40) for each in after(3.5, estimates)) > 0.9


def test_also_from_the_loudspeakers_side():
    estimates = listen(speaking(person(SIDE, start=3)))
    assert nothing(estimates[:30])
    assert share(hears(each, SIDE) for each in after(3.5, estimates)) > 0.9


def test_also_while_the_robot_turns():
    rate, start = 30, 3  # degrees a second, and seconds
    samples, localizer = (
        speaking(person(40, start=start), yaw_rate_deg=rate),
        Localizer(ROBOT, RATE),
    )
    estimates = [
        localizer.push(block, yaw=np.radians(rate * number / 10))[0]
        for number, block in enumerate(np.split(samples, 10 * SECONDS), start=1)
    ]
    assert nothing(estimates[:30])
    assert share(hears(each, 40 - rate * each.time) for each in after(3.6, estimates)) > 0.8


@pytest.mark.parametrize("start", [0.5, 2.0])
def test_a_person_who_speaks_before_or_as_the_robot_starts_is_heard(start):
    estimates = listen(speaking(person(40, start=start), start=2.0))
    assert share(hears(each, 40) for each in after(start + 1, estimates)) > 0.8


def test_a_change_of_volume_or_delay_is_nobody(alone):
    louder, later = alone.copy(), alone.copy()
    louder[: 3 * RATE, :4] /= 4
    later[3 * RATE :, :4] = alone[3 * RATE - 500 : -500, :4]
    assert nothing(listen(louder))
    assert nothing(listen(later))


@pytest.mark.parametrize("level", [0, 3e-5])
def test_a_silent_or_absent_playback_channel_changes_no_estimate(talker, level):
    dither = level * np.random.default_rng(0).choice([-1, 1], len(talker)).astype(np.float32)
    plain = repr(listen(talker, SQUARE))
    assert repr(listen(np.column_stack([talker, dither]))) == plain
    assert repr(listen(talker)) == plain


@pytest.mark.parametrize("offset", [0.01, -0.05])
def test_an_offset_on_the_playback_channel_changes_nobodys_activity(interrupted, offset):
    shifted = interrupted + np.float32([0, 0, 0, 0, offset])
    plain, found = (
        [[source.active for source in each.sources] for each in listen(samples)]
        for samples in (interrupted, shifted)
    )
    assert found == plain


def test_hiss_or_a_muted_loudspeaker_leaves_the_robot_its_hearing(talker, alone):
    for playback in (np.random.default_rng(0).normal(0, 3e-3, len(talker)), alone[:, 4]):
        estimates = listen(np.column_stack([talker, playback]))
        assert share(hears(each, 40) for each in after(1, estimates)) > 0.95


@settings(max_examples=4)
@given(st.lists(st.integers(0, 4 * RATE), max_size=20))
def test_block_sizes_change_nothing(interrupted, cuts):
    samples, localizer = interrupted[: 4 * RATE], Localizer(ROBOT, RATE)
    pieces = [each for block in np.split(samples, sorted(cuts)) for each in localizer.push(block)]
    assert repr(pieces) == repr(listen(samples))


@pytest.mark.parametrize(
    ("start", "lost"), [(24_100, 200), (24_000, 1600), (20_700, 9000), (40_100, 200)]
)
def test_a_gap_makes_no_ghost_and_the_person_is_still_heard(interrupted, start, lost):
    localizer = Localizer(ROBOT, RATE)
    estimates = localizer.push(interrupted[:start], first_sample=0)
    estimates += localizer.push(interrupted[start + lost :], first_sample=start + lost)
    assert nothing(each for each in estimates if each.time <= 3)
    assert share(hears(each, 40) for each in after(3.5, estimates)) > 0.8


@pytest.mark.parametrize(("rate", "block"), [(8000, 400), (16000, 1600), (44100, 10_000)])
def test_the_canceller_takes_out_a_distorted_echo_and_keeps_the_rest(rate, block):
    random = np.random.default_rng(0)
    playback, room = random.normal(size=(2, 4 * rate))
    spectrum = np.fft.rfft(playback) * (np.fft.rfftfreq(len(playback), 1 / rate) < 3500)
    playback = np.fft.irfft(spectrum)
    playback *= 0.15 / playback.std()
    bent = np.tanh(2 * playback) / 2 if rate <= 16000 else playback  # only 8 kHz are cancelled
    echo = np.roll(bent, rate // 30) + 0.1 * np.roll(bent, rate // 7)
    samples = np.float32(np.column_stack([echo + 1e-3 * room, playback]))
    canceller = EchoCanceller(1, 1, rate)
    blocks = np.split(samples, range(block, len(samples), block))
    left = np.concatenate([canceller.cancel(each[:, :1], each[:, 1:]) for each in blocks])
    error = (left[:, 0] - 1e-3 * room)[-rate:]
    assert 20 * np.log10(echo.std() / error.std()) > 28


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=6, phases=[Phase.generate])
@given(st.lists(st.tuples(*[st.sampled_from([0, 1e-20, 1e-3, 1, 3e4, np.nan])] * 2), max_size=4))
def test_wild_levels_do_no_lasting_harm(interrupted, levels):
    localizer = Localizer(ROBOT, RATE, on_fault=lambda fault: None)
    for microphones, playback in levels:
        localizer.push(interrupted[RATE : RATE + 3 * BLOCK] * [*[microphones] * 4, playback])
    assert hears(localizer.push(np.vstack([interrupted, interrupted]))[-1], 40)
