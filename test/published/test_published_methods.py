"""The published methods as users call them."""

import io
import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from srpnmf_ros import InputError, MicArray, load_array
from srpnmf_ros.acoustics.geometry import unit_vectors, wrap
from srpnmf_ros.evaluation.truth import read_truth
from srpnmf_ros.published import MAX_DURATION, METHODS, check_size, locate

SQUARE = MicArray(0.05 * unit_vectors(np.radians([0, 90, 180, 270])))
PAIR = MicArray([[-0.06, 0, 0], [0.06, 0, 0]])
GEOMETRIES = {
    "pair": (PAIR, [50, 120]),
    "line that faces back": (
        MicArray([[0, y, 0] for y in (-0.1, 0, 0.04)], facing=[-1, 0, 0]),
        [-150, 140],
    ),
    "level plane": (SQUARE, [-70, 180]),
    "upright plane": (MicArray([[0, -0.06, 0], [0, 0.06, 0], [0, 0, 0.08]]), [-40, 25]),
    "space": (MicArray([[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0], [0, 0, 0.1]]), [-120, 35]),
}
COUNTERS = ["srp-nmf", "bb-srp", "nb-srp", "bark-srp"]


def talk(array, azimuths, rate=16000, duration=1.6):
    """Far talkers of coloured noise who take turns, over faint hiss; and each one alone."""
    random = np.random.default_rng(0)
    frames = round(duration * rate)
    frequencies = np.fft.rfftfreq(frames, 1 / rate)
    samples = 0.02 * random.standard_normal((frames, len(array)))
    clean = []
    for n, azimuth in enumerate(azimuths):
        colour = 1.1 + np.cos(frequencies / (40 + 25 * n))
        voice = np.fft.irfft(np.fft.rfft(random.standard_normal(frames)) * colour, frames)
        clean.append(voice * (np.arange(frames) // (0.4 * rate) % len(azimuths) == n))
        lead = array.positions @ unit_vectors(np.radians(azimuth)) / 343
        turned = np.fft.rfft(clean[-1])[:, None] * np.exp(2j * np.pi * frequencies[:, None] * lead)
        samples += np.fft.irfft(turned, frames, axis=0)
    return samples, clean


def assert_found(estimate, azimuths, tolerance=3.0):
    assert estimate.count == len(azimuths) == np.argmax(estimate.count_probabilities)
    assert sum(estimate.count_probabilities) == pytest.approx(1)
    found = np.array([source.azimuth for source in estimate.sources])
    for azimuth in azimuths:
        assert np.degrees(np.abs(wrap(found - np.radians(azimuth))).min()) <= tolerance


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("method", METHODS)
def test_finds_two_talkers_on_every_geometry(method, geometry):
    array, azimuths = GEOMETRIES[geometry]
    # Escolano's √n bins need a longer clip, in which they are still 16° wide on a whole circle.
    duration, tolerance = (6.4, 16) if method == "gcc-bayes" else (1.6, 3)
    samples, clean = talk(array, azimuths, duration=duration)
    few = {"nmf.iterations": 20}
    estimate = locate(method, samples, 16000, array, sources=2, clean=clean, settings=few).estimate
    assert_found(estimate, azimuths, tolerance)
    assert estimate.time == duration
    for source in estimate.sources:
        assert source.ambiguous == array.ambiguous
        assert np.isnan(source.elevation)
        assert source.azimuth_stddev > 0
        assert source.direction == pytest.approx(unit_vectors(source.azimuth))


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 96000])
@pytest.mark.parametrize("method", ["srp-nmf", "mvdrw-max", "gcc-nonlin-sum"])
def test_any_sample_rate(method, rate):
    samples, _ = talk(PAIR, [50, 120], rate)
    assert_found(locate(method, samples, rate, PAIR, sources=2).estimate, [50, 120])


@pytest.mark.parametrize("method", COUNTERS)
def test_counts_across_the_circles_seam(method):
    samples, _ = talk(SQUARE, [-70, 180, 40], duration=2.4)
    result = locate(method, samples, 16000, SQUARE, settings={"counting.max_sources": 4})
    assert_found(result.estimate, [-70, 180, 40])
    assert list(result.profile.fits) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("method", COUNTERS)
def test_counts_nobody_in_hiss(method):
    samples, _ = talk(PAIR, [], duration=4)
    result = locate(method, samples, 16000, PAIR, settings={"counting.max_sources": 2})
    assert_found(result.estimate, [])


def test_escolanos_method_counts_and_bins_as_published():
    samples, _ = talk(PAIR, [69, 147], duration=11.27)
    result = locate("gcc-bayes", samples, 16000, PAIR)
    assert_found(result.estimate, [69, 147])
    assert (result.profile.heights.sum(), len(result.profile.heights)) == (900, 30)
    assert list(result.profile.fits) == [1, 2, 3, 4, 5]


def test_a_talker_at_the_end_of_a_line():
    samples, _ = talk(PAIR, [0])
    assert_found(locate("srp-nmf", samples, 16000, PAIR, sources=1).estimate, [0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_silence_is_nobody(method):
    silence = np.zeros((8000, 4), np.int16)
    for sources in [1, None][: 1 + METHODS[method].counts]:
        result = locate(method, silence, 16000, SQUARE, sources=sources, clean=[silence[:, 0]])
        assert_found(result.estimate, [])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_a_dead_microphone_and_broken_samples(method):
    samples, clean = talk(SQUARE, [30], duration=0.8)
    samples[:, 0] = 0
    samples[3000:3010, 1] = [np.nan, np.inf] * 5
    estimate = locate(method, samples, 16000, SQUARE, sources=1, clean=clean).estimate
    assert_found(estimate, [30], tolerance=23 if method == "gcc-bayes" else 3)


def test_level_format_and_spare_channels_change_nothing():
    samples, _ = talk(PAIR, [50, 120])
    pcm = (samples * 1000).astype(np.int16)
    wide = MicArray(PAIR.positions, channels=[2, 0])
    stream = np.stack([pcm[:, 1], np.ones(len(pcm)), pcm[:, 0]], axis=1) * 2.0**-60
    first = locate("srp-nmf", pcm, 16000, PAIR, sources=2)
    second = locate("SRP-NMF", stream, 16000, wide, sources=2)
    assert np.array_equal(first.profile.heights, second.profile.heights)


def test_only_changed_settings_replace_the_papers():
    samples, _ = talk(PAIR, [50])

    def votes(**settings):
        return locate("srp-nmf", samples, 16000, PAIR, sources=1, settings=settings).profile.heights

    assert np.array_equal(votes(), votes(**{"nmf.atoms": 55, "nmf.iterations": 200, "window": 3}))
    assert votes(**{"nmf.atoms": 1}).sum() == 49  # one for each frame


def test_subsampling_lifts_a_rare_talker():
    samples = np.vstack([talk(PAIR, [50], duration=4)[0], talk(PAIR, [120], duration=0.4)[0]])
    plain, thinned = (
        np.sort(locate("bb-srp", samples, 16000, PAIR, sources=2, subsample=on).profile.heights)
        for on in (False, True)
    )
    assert thinned[-2] / thinned[-1] == pytest.approx(np.sqrt(plain[-2] / plain[-1]))


@given(
    method=st.sampled_from(sorted(METHODS)),
    frames=st.integers(1024, 3000),
    clicks=st.lists(st.tuples(st.integers(0, 1023), st.integers(0, 1), st.floats(width=32))),
)
def test_any_samples_give_a_sound_estimate(method, frames, clicks):
    samples = np.zeros((frames, 2), np.float32)
    for frame, channel, value in clicks:
        samples[frame, channel] = value
    few = {"nmf.iterations": 3}
    result = locate(method, samples, 16000, PAIR, sources=1, clean=[samples[:, 0]], settings=few)
    assert result.estimate.count == np.argmax(result.estimate.count_probabilities) <= 1
    assert np.isfinite(result.profile.heights).all()
    assert all(abs(source.direction[1]) <= 1 for source in result.estimate.sources)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "srp_nmf"}, "Did you mean 'srp-nmf'"),
        ({"method": "mvdrw-sum"}, "--sources"),
        ({"method": "snmf-srp"}, "--clean"),
        ({"method": "snmf-srp", "clean": [np.ones(2000)], "sources": 2}, "gives 1 talker"),
        ({"method": "snmf-srp", "clean": [np.ones((2000, 2))]}, "one channel"),
        ({"method": "gcc-bayes", "subsample": True}, "subsample"),
        ({"sources": -1}, "whole number"),
        ({"sources": 1.5}, "whole number"),
        ({"samples": np.ones((1000, 2))}, "shorter than one frame of 64 ms"),
        ({"samples": np.ones((2000, 3))}, "3 channel"),
        ({"samples": np.ones(2000)}, "frames, channels"),
        ({"samples": np.broadcast_to(0.0, (10**10, 2))}, "up to 600 s"),
        ({"sample_rate": 16}, "sample rate"),
        ({"settings": {"nmf.betta": 1}}, "nmf.beta"),
    ],
)
def test_refusals_name_the_cause(changes, message):
    usual = {"method": "srp-nmf", "samples": np.ones((2000, 2)), "sample_rate": 16000}
    with pytest.raises(InputError, match=message):
        locate(array=PAIR, **usual | changes)


def test_the_limit_shrinks_for_wide_fast_streams():
    check_size(int(MAX_DURATION * 16000), 16000, 8)
    with pytest.raises(InputError, match="up to 156 s"):
        check_size(160 * 48000, 48000, 16)


@pytest.mark.parametrize("method", ["nb-srp", "mvdrw-max", "srp-nmf"])
def test_memory_is_a_few_copies_of_the_audio(method):
    samples = np.random.default_rng(0).standard_normal((20 * 16000, 4), np.float32)
    tracemalloc.start()
    locate(method, samples, 16000, SQUARE, sources=1, settings={"nmf.iterations": 1})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * samples.nbytes + 20e6  # a value for every bin and azimuth would be 180 MB


@pytest.mark.parametrize("told", [True, False])
def test_srp_nmf_finds_all_seven_sisec_talkers(shared_data, told):
    for recording in read_truth(shared_data / "sisec/truth.yaml"):
        azimuths = [talker.azimuth_deg for talker in recording.talkers]
        audio, array = soundfile.read(recording.file), load_array(recording.array)
        result = locate("srp-nmf", *audio, array, sources=len(azimuths) if told else None)
        assert_found(result.estimate, azimuths, tolerance=10)


@pytest.mark.parametrize(
    ("method", "sources", "panels"), [("bb-srp", None, 2), ("gcc-bayes", 1, 1), ("mvdrw-sum", 1, 1)]
)
def test_the_plot_marks_the_talker_and_keeps_its_title_as_text(method, sources, panels):
    draw = pytest.importorskip("srpnmf_ros.published.plot").draw
    array = GEOMETRIES["line that faces back"][0]
    samples, _ = talk(array, [-150])
    result = locate(
        method, samples, 16000, array, sources=sources, settings={"counting.max_sources": 2}
    )
    figure = draw(result, r"$\nonsense{$.wav")
    figure.savefig(io.BytesIO(), format="png")
    assert len(figure.axes) == panels
    (label,) = figure.axes[0].texts
    low, high = figure.axes[0].get_xlim()
    assert low < label.get_position()[0] < high
    assert int(label.get_text().strip(" °")) == pytest.approx(-150, abs=9)
