"""The simulator against physics, measured without the engine."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, coherence, correlate, csd, sosfilt, welch

from srpnmf_ros.acoustics.geometry import MicArray, unit_vectors
from srpnmf_ros.acoustics.response import response_of
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation import situations
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.room import Room
from srpnmf_ros.evaluation.scene import VOICES, Machine, Scene, Sound, Speaker, random_scene
from srpnmf_ros.evaluation.sources import Loudspeaker

CROSS = MicArray(0.1 * np.vstack([np.eye(3), -np.eye(3)]))
PAIR = MicArray([[0, -0.05, 0], [0, 0.05, 0]])
RATE = 16000


def delay_vector(samples):
    """The direction of one sound at `CROSS`, shortened or stretched by the speed of sound."""
    spectra = np.fft.rfft(samples * np.hanning(len(samples))[:, None], axis=0)
    cross = spectra[:, 3:] * spectra[:, :3].conj()
    correlation = np.fft.irfft(cross / np.abs(cross) ** 0.8, 32 * len(samples), axis=0)
    lags = np.fft.fftfreq(len(correlation), 32 * RATE / len(correlation))
    return lags[correlation.argmax(axis=0)] * 343 / 0.2


def decibels(samples):
    return 10 * np.log10(np.mean(samples**2, axis=0))


@pytest.mark.parametrize(("walk", "turn"), [(0, 0), (30, 0), (0, 60), (-20, -60)])
def test_sound_comes_from_where_the_truth_says(walk, turn):
    speaker = Speaker(VOICES[1], 130, 25, start=0.5, azimuth_rate_deg=walk)
    scene = Scene(CROSS, (speaker,), duration=3, t60=0.15, snr_db=50, yaw_rate_deg=turn)
    samples = render(scene).samples
    for time in (1.0, 2.5):
        middle = int(time * RATE)
        expected = unit_vectors(np.radians(scene.talkers[0].azimuth_at(time)), np.radians(25))
        heard = delay_vector(samples[middle - 640 : middle + 640])
        assert heard == pytest.approx(expected, abs=0.05)


def test_cold_air_lengthens_delays():
    scene = Scene(CROSS, (Speaker(VOICES[0], 0),), duration=1, t60=0, temperature=-20)
    assert delay_vector(render(scene).samples)[0] == pytest.approx(343 / 319, abs=0.01)


@pytest.mark.parametrize("t60", [0.25, 0.5])
def test_echoes_decay_as_in_a_room_of_image_sources_alone(t60):
    pyroomacoustics = pytest.importorskip("pyroomacoustics")
    scene, place = Scene(PAIR, t60=t60), np.array([1.0, 1.0, 0.3])
    click = np.eye(1, 8, dtype=np.float32)[0]
    ours = Room(scene, np.random.default_rng(0)).hear(click, 0, lambda _: place)[:, 0]

    absorption, order = pyroomacoustics.inverse_sabine(t60, scene.room)
    room = pyroomacoustics.ShoeBox(
        scene.room, fs=RATE, materials=pyroomacoustics.Material(absorption), max_order=order
    )
    room.add_source(scene.place + place).add_microphone(scene.place + PAIR.positions[0])
    room.compute_rir()
    theirs = room.rir[0][0][pyroomacoustics.constants.get("frac_delay_length") // 2 :]

    def decay(response):
        energy = sosfilt(butter(2, 100, "highpass", fs=RATE, output="sos"), response) ** 2
        return [10 * np.log10(energy[n:].sum() / energy.sum()) for n in (200, 800, 1600, 3200)]

    assert decay(ours) == pytest.approx(decay(theirs), abs=2)


def test_noise_has_the_coherence_of_a_diffuse_field():
    left, right = render(Scene(PAIR, duration=10)).samples.T
    frequencies, cross = csd(left, right, RATE)
    measured = cross.real / welch(left, RATE)[1]
    assert measured[1:48] == pytest.approx(np.sinc(2 * frequencies[1:48] * 0.1 / 343), abs=0.12)


def test_clean_images_levels_and_turns():
    speakers = Speaker(VOICES[0], 0, end=2), Speaker(VOICES[1], 40, start=3, level_db=-6)
    rendering = render(Scene(PAIR, speakers, duration=5, snr_db=20), clean=True)
    first, second = rendering.clean
    talker = decibels(first[: 2 * RATE].ravel())
    assert decibels(second[3 * RATE :].ravel()) == pytest.approx(talker - 6, abs=0.1)
    noise = rendering.samples - first - second
    assert decibels(noise.ravel()) == pytest.approx(talker - 20, abs=0.1)
    assert not second[: 3 * RATE].any() and not first[3 * RATE :].any()
    assert decibels(second[3 * RATE : 3 * RATE + 1600].ravel()) > talker - 30


@pytest.mark.parametrize("kind", ["fan", "motor"])
def test_a_machine_switches_on_where_it_stands(kind):
    machine = Machine(kind, -90, speeds=((1, 0), (1.1, 1)), onboard=True)
    scene = Scene(CROSS, machines=(machine,), duration=2, t60=0.15, snr_db=40, yaw_rate_deg=60)
    off, on = np.split(render(scene).samples, 2)
    assert (decibels(on) > decibels(off) + 35).all()
    assert delay_vector(on) == pytest.approx([0, -1, 0], abs=0.05)


def test_microphones_take_their_channels_and_their_errors():
    array = MicArray(PAIR.positions, channels=[2, 0], stream_channels=4)
    scene = Scene(PAIR, (Speaker(VOICES[0], 30),), duration=0.5)
    plain, spread = render(scene).samples, render(replace(scene, array=array)).samples
    assert np.array_equal(spread[:, [2, 0]], plain) and not spread[:, [1, 3]].any()
    gains = decibels(render(replace(scene, gain_error_db=3)).samples) - decibels(plain)
    assert ((np.abs(gains) > 0.01) & (np.abs(gains) <= 3)).all()
    assert not np.allclose(render(replace(scene, position_error=0.002)).samples, plain, atol=1e-4)


def test_a_talker_outside_the_room_is_refused():
    with pytest.raises(InputError, match="outside the room"):
        render(Scene(PAIR, (Speaker(VOICES[0], 0, distance=9),)))


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([PAIR, CROSS]), st.integers(0, 2), st.booleans())
def test_random_scenes_render_and_repeat(seed, array, walkers, turns):
    def draw():
        return random_scene(array, seed, walkers=walkers, machines=1, turns=turns, duration=1)

    samples = render(draw()).samples
    assert samples.shape == (RATE, len(array)) and 0 < np.abs(samples).max() < 1
    assert np.array_equal(samples, render(draw()).samples)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 2**32), st.sampled_from([(1, 0, 0), (-1, 0, 0)]))
def test_talkers_stay_on_the_side_that_a_line_faces(seed, facing):
    scene = random_scene(MicArray(PAIR.positions, facing=facing), seed, walkers=2, duration=30)
    azimuths = [talker.azimuth_at(time) for talker in scene.talkers for time in (0, 30)]
    assert (unit_vectors(np.radians(azimuths)) @ facing > 0.3).all()


def test_a_word_is_played_once_and_its_truth_ends_with_it():
    rng = np.random.default_rng(0)
    word = rng.normal(0, 0.01, 2 * RATE)
    word[RATE : RATE + 6400] = rng.normal(0, 0.3, 6400)
    clatter = Sound(word, 90, start=1.5, loop=False, level_db=6)
    scene = Scene(PAIR, (Speaker(word, 0, start=0.5, loop=False),), duration=2, t60=0)
    rendering = render(replace(scene, sounds=(clatter,)), clean=True)
    assert scene.talkers[0].end == pytest.approx(0.9)
    said, heard = rendering.clean[0][8000:14400], rendering.sounds[0][24000:30400]
    assert np.sum(said**2) == pytest.approx(np.sum(rendering.clean[0] ** 2), rel=0.02)
    assert decibels(heard.ravel()) == pytest.approx(decibels(said.ravel()) + 6, abs=0.1)


def test_a_head_delays_and_shadows_its_far_ear():
    ears = MicArray([[0, 0.09, 0], [0, -0.09, 0]], body="sphere")
    hiss = np.random.default_rng(0).normal(size=RATE)
    scene = Scene(ears, (Speaker(hiss, 60),), duration=1, t60=0, snr_db=60)
    near, far = render(scene).samples.T
    frequencies, cross = csd(near, far, RATE)
    expected = response_of(ears, 343).towards(unit_vectors(np.radians([60])), frequencies)[..., 0]
    ratio = cross / welch(near, RATE)[1]
    assert ratio[2:100] == pytest.approx((expected[:, 1] / expected[:, 0])[2:100], abs=0.06)
    assert decibels(far) < decibels(near) - 4


def test_a_voice_is_duller_from_behind_and_its_echoes_are_not():
    def treble(facing_deg, frames):
        room = Room(Scene(PAIR), np.random.default_rng(0))
        click = np.eye(1, 8, dtype=np.float32)[0]
        heard = room.hear(click, 0, lambda _: np.array([1.0, 0, 0]), facing_deg)[frames, 0]
        return decibels(sosfilt(butter(4, 4000, "highpass", fs=RATE, output="sos"), heard))

    direct, echoes = slice(90), slice(200, None)
    assert treble(0, direct) == pytest.approx(treble(None, direct), abs=0.1)
    assert treble(180, direct) == pytest.approx(treble(0, direct) - 18, abs=2)
    assert treble(180, echoes) == pytest.approx(treble(0, echoes), abs=2)


def test_a_robot_that_drives_and_looks_about_hears_a_walker_where_the_truth_says():
    hiss = np.random.default_rng(0).normal(size=RATE)
    route, head = ((0, 0, 0, 0), (1, 0.6, 0.2, 30)), ((0, 0, 0), (1, 40, 20))
    speaker = Speaker(hiss, 70, 15, velocity=(-0.5, 0))
    scene = Scene(CROSS, (speaker,), duration=1, t60=0, snr_db=50, route=route, head=head)
    pose = scene.pose_at(0.8)
    assert (np.degrees(pose.yaw), pose.position) == (
        pytest.approx(56),
        pytest.approx((0.48, 0.16, 0)),
    )
    truth = scene.talkers[0].at(0.8, pose)
    ray = unit_vectors(*np.radians([truth.azimuth_deg, truth.elevation_deg]))
    heard = delay_vector(render(scene).samples[12800 - 320 : 12800 + 320])
    assert pose.rotation @ heard == pytest.approx(ray, abs=0.04)


def test_a_loudspeaker_rides_along_and_plays_its_channel_late_and_a_little_distorted():
    array = MicArray(CROSS.positions, range(6), playback_channels=[6])
    hiss = np.random.default_rng(0).normal(size=RATE)
    own = Loudspeaker(hiss, 90, 0, distance=1, level_db=20, delay=0.01, distortion=0.1)
    scene = Scene(array, duration=1, t60=0, snr_db=60, loudspeaker=own)
    samples = render(scene).samples
    heard, sent = samples[:, 1], samples[:, 6]
    assert correlate(heard, sent).argmax() - (RATE - 1) == round((0.01 + 0.9 / 343) * RATE)
    explained = coherence(sent[:-202], heard[202:])[1][5:100].mean()
    assert np.sqrt(1 - explained) == pytest.approx(0.1, abs=0.01)
    turning = render(replace(scene, array=CROSS, yaw_rate_deg=90)).samples
    assert delay_vector(turning[-4000:]) == pytest.approx([0, 1, 0], abs=0.05)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([situations.conversation, situations.words]))
def test_people_keep_their_places_and_never_talk_over_themselves(seed, style):
    rng = np.random.default_rng(seed)
    scene = situations.with_sounds(random_scene(CROSS, seed, duration=40), rng, VOICES[:1], 2)
    turns = style(scene, rng).talkers
    assert len(turns) > 4
    for one, other in combinations([*turns, *scene.other_sounds], 2):
        if one.person and one.person == other.person:
            assert one.azimuth_deg == other.azimuth_deg and one.end < other.start
        else:
            assert abs(math.remainder(one.azimuth_deg - other.azimuth_deg, 360)) > 19.8
