"""The separator, guided by the true directions so that only it is on trial."""

import math
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

from srpnmf_ros import Estimate, InputError, MicArray, Source, load_array
from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.scene import VOICES, Scene
from srpnmf_ros.evaluation.sdr import best_sdr
from srpnmf_ros.evaluation.sources import Loudspeaker, Sound, Speaker
from srpnmf_ros.evaluation.truth import read_truth
from srpnmf_ros.io.audio import open_audio, read_voice
from srpnmf_ros.io.stream import Block
from srpnmf_ros.separation.matrices import outer_products, pack, solve, traces, unpack
from srpnmf_ros.separation.recording import joined, separate
from srpnmf_ros.separation.separator import Separator

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RATE = 16000
SQUARE = MicArray(0.032 * unit_vectors(np.radians([0, 90, 180, 270])))
FIRST, SECOND = Speaker(VOICES[0], 30, start=0.3), Speaker(VOICES[1], -70, start=1.2)
LATENESS = 0.5  # s from a talker's first sound to the first estimate that has them


def room(*speakers, array=SQUARE, **more):
    return Scene(array, speakers, **{"duration": 5.0, "gain_error_db": 1.0, **more})


PAIR = room(FIRST, SECOND)


@cache
def heard(scene):
    return render(scene).samples


def guidance(scene, rate=RATE):
    def sources(playing, first_id, time):
        for id_, each in enumerate(playing, first_id):
            if each.start + LATENESS <= time < each.end + 2:
                x, y, z = scene.pose_at(time).rotation.T @ each.place_at(time) / each.distance
                yield Source(
                    id_, (x, y, z), math.atan2(y, x), 0, 0, 1, time < each.end + 0.2, False
                )

    times = np.arange(1, round(10 * scene.duration) + 1) / 10
    return [
        Estimate(
            time,
            round(time * rate),
            (),
            tuple(sources(scene.speakers, 1, time)),
            tuple(sources(scene.sounds, 100, time)),
        )
        for time in times
    ]


def pieces(scene, samples=None, rate=RATE):
    separator = Separator(scene.array, rate)
    samples = heard(scene) if samples is None else samples
    return separator.push(samples, guidance(scene, rate)) + separator.finish()


def voices(scene, samples=None, rate=RATE):
    return joined(pieces(scene, samples, rate), round(scene.duration * RATE))


def sdr(scene, output, talker=0):
    speaker = scene.speakers[talker]
    return best_sdr([output], np.pad(scene.dry(speaker), (round(speaker.start * RATE), 0)), RATE)


def plane_wave(array, azimuth_deg, sound):
    leads = array.positions @ unit_vectors(np.radians(azimuth_deg)) / 343 * RATE
    times = np.arange(len(sound))
    return np.float32([np.interp(times + lead, times, sound) for lead in leads]).T


def level(samples, start, end):
    return 10 * np.log10(
        np.mean(np.square(samples[round(start * RATE) : round(end * RATE)])) + 1e-20
    )


@pytest.fixture(scope="module")
def pair():
    return voices(PAIR)


def test_each_of_two_talkers_comes_out_under_their_id(pair):
    assert list(pair) == [1, 2]
    assert min(sdr(PAIR, pair[1], 0), sdr(PAIR, pair[2], 1)) > 9


def test_the_engine_guides_it():
    whole = separate([Block(heard(PAIR), RATE, 0)], SQUARE)
    assert [len(each) for each in whole.values()] == [5 * RATE] * 2
    assert min(sdr(PAIR, voice, n) for n, voice in enumerate(whole.values())) > 9


def test_meets_its_figures_on_recordings(shared_data):
    figures = {2: [], 3: []}
    for each in read_truth(shared_data / "life/overlap/truth.yaml")[:2]:
        whole = separate(open_audio(each.file).blocks(), load_array(each.array)).values()
        figures[len(each.clean)] += [best_sdr(whole, read_voice(c, RATE), RATE) for c in each.clean]
    assert np.mean(figures[2]) > 13
    assert np.mean(figures[3]) > 9


def test_a_voice_starts_with_its_first_syllable_and_no_sooner(pair):
    alone = render(PAIR, clean=True).clean[1][:, 0]
    assert level(pair[2], 1.2, 1.5) == pytest.approx(level(alone, 1.2, 1.5), abs=6)
    assert not pair[2][: round(0.7 * RATE)].any()


def test_a_running_voice_is_at_most_150_ms_behind():
    separator, estimates, end = Separator(SQUARE, RATE), guidance(PAIR), 0
    for stop in range(160, 2 * RATE, 160):
        due = [each for each in estimates if each.sample == stop]
        new = separator.push(heard(PAIR)[stop - 160 : stop], due)
        end = max([end, *(each.end for each in new)])
        assert stop < RATE or stop - end <= 0.15 * RATE


@settings(max_examples=4)
@given(st.lists(st.integers(0, 2 * RATE), min_size=3, max_size=40))
def test_blocks_may_be_cut_anywhere(pair, cuts):
    separator, estimates, found = Separator(SQUARE, RATE), guidance(PAIR), []
    for start, stop in pairwise([0, *sorted(cuts), 2 * RATE]):
        due = [each for each in estimates if start < each.sample <= stop]
        found += separator.push(heard(PAIR)[start:stop], due)
    for id_, samples in joined(found, separator.complete).items():
        np.testing.assert_array_equal(samples, pair[id_][: separator.complete])
    assert {each.id for each in found} == {1, 2}


@pytest.mark.parametrize(
    ("t60", "distance", "gain"), [(0, 1.5, -0.5), (0.2, 0.5, -0.5), (0.5, 1.5, 3)]
)
def test_a_lone_talker_is_no_worse_than_from_a_microphone(t60, distance, gain):
    scene = room(Speaker(VOICES[2], 0, distance=distance), t60=t60, snr_db=35)
    assert sdr(scene, voices(scene)[1]) > sdr(scene, heard(scene)[:, 0]) + gain


def test_a_silent_talkers_voice_does_not_carry_the_next_one():
    scene = room(Speaker(VOICES[0], 30, end=2.5), Speaker(VOICES[1], -70, start=2.5))
    whole = voices(scene)
    assert level(whole[1], 3.3, 4.4) < level(whole[2], 3.3, 4.4) - 25
    assert not whole[1][round(4.6 * RATE) :].any()


@pytest.mark.parametrize(
    ("scene", "gain"),
    [
        (room(FIRST, sounds=(Sound(VOICES[3], 120),)), 10),
        (
            room(
                FIRST, array=load_array("respeaker_usb_v2"), loudspeaker=Loudspeaker(VOICES[3], 50)
            ),
            15,
        ),
        (room(FIRST, SECOND, yaw_rate_deg=30), 4),
        (room(Speaker(VOICES[0], 30, azimuth_rate_deg=15), SECOND), 4),
        (room(FIRST, SECOND, array=MicArray([[0, 0.09, 0], [0, -0.09, 0]], body="sphere")), 4),
        (room(FIRST, SECOND, array=load_array("minidsp_uma16")), 10),
    ],
    ids=["other sound", "own voice", "turning", "walking", "two ears", "16 microphones"],
)
def test_gains_on_a_microphone(scene, gain):
    whole, microphone = voices(scene), heard(scene)[:, 1]
    assert len(whole) == len(scene.speakers)
    assert sdr(scene, whole[1]) > sdr(scene, microphone) + gain


def test_gives_no_voice_from_copies_of_one_channel():
    found = pieces(PAIR, heard(PAIR)[:, [0, 0, 0, 0]])
    assert all(each.end < 2 * RATE for each in found)


def test_goes_on_without_a_dead_microphone():
    samples = heard(PAIR) * np.float32([0, 1, 1, 1])  # the nearest to the first talker
    assert sdr(PAIR, voices(PAIR, samples)[1]) > 6


@pytest.mark.parametrize("rate", [8000, 11025, 44100])
def test_any_sample_rate_gives_the_same_voice_at_the_same_time(pair, rate):
    def low(samples):
        return resample_poly(samples, 1, 4)

    voice = low(voices(PAIR, resample_poly(heard(PAIR), rate, RATE), rate)[1])
    assert np.var(voice - low(pair[1])) < 0.05 * np.var(voice)


def test_a_gap_keeps_its_place_and_does_not_click(pair):
    hum = plane_wave(SQUARE, 30, np.sin(np.arange(5 * RATE) * 2 * np.pi * 283 / RATE) / 5)
    for samples in (heard(PAIR) / 100 + hum, heard(PAIR)):
        separator, estimates = Separator(SQUARE, RATE), guidance(PAIR)
        found = separator.push(samples[: 2 * RATE], estimates[:20], first_sample=0)
        found += separator.push(samples[40000:], estimates[25:], first_sample=40000)
        voice = joined(found + separator.finish(), 5 * RATE)[1]
        assert not voice[2 * RATE : 39000].any()
        assert (
            np.abs(np.diff(voice[RATE:-1600])).max() < 1.5 * np.abs(np.diff(samples, axis=0)).max()
        )
    assert np.corrcoef(voice[3 * RATE :], pair[1][3 * RATE :])[0, 1] > 0.95


def test_a_talker_who_flickers_is_never_given_twice():
    separator, estimates = Separator(SQUARE, RATE), guidance(PAIR)
    for n in (20, 24, 25, *range(30, 35)):
        estimates[n] = Estimate(0, estimates[n].sample, (), estimates[n].sources[1:])
    found = [each for each in separator.push(heard(PAIR), estimates) if each.id == 1]
    assert all(a.end <= b.start for a, b in pairwise(found))
    assert level(joined(found, 5 * RATE)[1], 3.2, 3.5) > level(heard(PAIR), 3.2, 3.5) - 15


def test_recovers_from_corrupt_samples_silence_and_a_bang():
    samples = heard(PAIR).copy()
    samples[20000], samples[22000:26000], samples[28000:28100] = np.nan, 0, 30
    whole = voices(PAIR, samples)
    assert np.isfinite(list(whole.values())).all()
    assert sdr(PAIR, whole[1]) > 6


@pytest.mark.parametrize("scale", [1e-3, 32768])
def test_the_level_does_not_matter(pair, scale):
    voice = voices(PAIR, heard(PAIR) * np.float32(scale))[1] / scale
    assert np.var(voice - pair[1]) < 0.01 * np.var(voice)


def test_voices_end_when_the_estimates_do():
    found = Separator(SQUARE, RATE).push(heard(PAIR), guidance(PAIR)[:20])
    assert 2 * RATE < max(each.end for each in found) < 3.6 * RATE


def test_refuses_what_the_localizer_refuses():
    with pytest.raises(InputError, match="4 microphones"):
        Separator(SQUARE, RATE).push(np.zeros((10, 3)), [])
    with pytest.raises(InputError, match="MicArray"):
        Separator("respeaker_usb_v2", RATE)


def test_the_matrices_are_numpys():
    spectra = np.random.default_rng(0).normal(size=(9, 3, 10)).astype(np.float32).view(np.complex64)
    packed = outer_products(spectra).sum(axis=1, keepdims=True)
    plain = np.einsum("tif,tjf->fij", spectra, spectra.conj())
    matrices = unpack(packed)
    np.testing.assert_allclose(matrices[:, :, 0].transpose(2, 0, 1), plain, atol=1e-4)
    np.testing.assert_allclose(pack(matrices), packed, atol=1e-4)
    np.testing.assert_allclose(traces(packed)[:, 0], np.trace(plain.T).real, rtol=1e-5)
    solutions, logs = solve(matrices, spectra[0][:, None, None], 0)
    np.testing.assert_allclose(
        solutions[:, 0, 0].T, np.linalg.solve(plain, spectra[0].T[..., None])[..., 0], atol=1e-4
    )
    np.testing.assert_allclose(logs[0], np.linalg.slogdet(plain)[1], atol=1e-4)
