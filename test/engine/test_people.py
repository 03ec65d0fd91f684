"""People are told from other sounds, and heads and far talkers are heard right."""

import math
from dataclasses import replace

import numpy as np
import pytest
from plane_wave import degrees_apart
from rooms import RATE, SQUARE, heard, hears, person, share

from srpnmf_ros import Localizer, MicArray
from srpnmf_ros.evaluation.scene import Machine, Sound

TIMES = np.arange(3 * RATE) / RATE


def tone(pitch, harmonics=6):
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(pitch, TIMES.shape)) / RATE
    return sum(np.sin(n * phase) / n for n in range(1, harmonics + 1))


NOISE = np.random.default_rng(0).normal(size=len(TIMES))
TUNE = tone(np.repeat([262, 330, 392, 349, 294, 523], RATE // 2)) * np.exp(-4 * (TIMES % 0.5))
SOUNDS = {
    "knocks": (NOISE / 3 + tone(180)) * np.exp(-(TIMES % 0.4) / 0.02),
    "beeps": tone(1100) * (TIMES % 0.3 < 0.15),
    "siren": tone(900 + 300 * np.sin(2 * np.pi * 2 * TIMES)),
    "saw": NOISE * np.abs(np.sin(2 * np.pi * 1.5 * TIMES)),
}


def locate(samples, array=SQUARE):
    return Localizer(array, RATE).push(samples)


def placed(estimate, azimuth):
    return any(degrees_apart(math.degrees(s.azimuth), azimuth) < 10 for s in estimate.sounds)


def test_a_solo_instrument_passes_for_a_voice_only_on_its_first_note():
    estimates = locate(heard(SQUARE, sounds=(Sound(TUNE, 60, start=1),)))[15:]
    assert not any(each.count for each in estimates)
    assert share(placed(each, 60) for each in estimates) > 0.8


@pytest.mark.parametrize("name", SOUNDS)
def test_a_sound_is_placed_and_never_counted(name):
    estimates = locate(heard(SQUARE, sounds=(Sound(SOUNDS[name], 60, start=1),)))
    assert not any(each.count for each in estimates)
    assert share(placed(each, 60) for each in estimates[15:]) > 0.8


def test_a_talker_is_heard_over_music_and_shares_no_id_with_it():
    samples = heard(SQUARE, person(-70, start=2), sounds=(Sound(TUNE, 60),), seconds=6)
    estimates = locate(samples)
    assert share(hears(each, -70) and placed(each, 60) for each in estimates[25:]) > 0.9
    talkers = {source.id for each in estimates for source in each.sources}
    assert not talkers & {sound.id for each in estimates for sound in each.sounds}


@pytest.mark.parametrize("voice", range(4))
def test_half_a_second_of_speech_is_heard_at_once(voice):
    estimates = locate(heard(SQUARE, person(100, voice, start=1, end=1.5), seconds=2))
    assert next(each.time for each in estimates if hears(each, 100)) <= 1.4


@pytest.mark.parametrize("voice", range(4))
def test_the_start_of_a_word_is_no_other_sound(voice):
    estimates = locate(heard(SQUARE, person(100, voice, start=1), seconds=3))
    assert not any(each.sounds for each in estimates)


def test_the_wall_behind_the_array_is_nobody():
    echo = replace(person(-85, start=0.015), level_db=-9)
    estimates = locate(heard(SQUARE, person(90), echo, seconds=8))[10:]
    assert share(hears(each, 90) for each in estimates) > 0.95


def test_a_fan_that_always_ran_is_placed():
    estimates = locate(heard(SQUARE, machines=(Machine("fan", -120),)))
    assert placed(estimates[-1], -120)


def test_a_room_with_only_its_noise_has_no_sounds():
    assert not any(each.sounds for each in locate(heard(SQUARE, seconds=8)))


@pytest.mark.parametrize("azimuth", [-75, -40, 0, 60, 80])
def test_two_ears_on_a_head_hear_to_the_sides(azimuth):
    ears = MicArray([[0, 0.09, 0], [0, -0.09, 0]], body="sphere")
    estimates = locate(heard(ears, person(azimuth, elevation=0)), ears)[15:]
    assert share(hears(each, azimuth, within=7) for each in estimates) > 0.9


def test_a_level_talker_reads_as_nearly_level():
    (source,) = locate(heard(SQUARE, person(30, elevation=0)))[-1].sources
    assert math.degrees(source.elevation) < 12


def test_one_talker_far_off_in_a_hall_is_one_source():
    far = replace(person(20, elevation=3), distance=10)
    samples = heard(SQUARE, far, room=(24, 14, 6), place=(6, 6, 1), t60=1.3, seconds=6)
    assert share(hears(each, 20) for each in locate(samples)[15:]) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_still_talker_stays_in_place_through_onsets_and_pauses(seed):
    turns = (person(45, seed, start=at, end=at + 0.6, offset=at) for at in (0.5, 3.5, 6.5))
    estimates = locate(heard(SQUARE, *turns, seconds=9, t60=0.6, seed=seed))
    assert share(each.count for each in estimates) > 0.6
    assert all(hears(each, 45, within=6) for each in estimates if each.count)
