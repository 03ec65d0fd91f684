"""What must hold for any stream."""

import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from rooms import RATE, SQUARE, azimuths, heard, hears

from srpnmf_ros import InputError, Localizer, MicArray, Settings
from srpnmf_ros.config.settings import SETTINGS


@pytest.fixture(scope="module")
def samples():
    return heard(SQUARE, 40, -100, seconds=3)


@pytest.fixture(scope="module")
def reference(samples):
    estimates = Localizer(SQUARE, RATE).push(samples)
    assert hears(estimates[-1], 40, -100)
    return estimates


@settings(max_examples=10)
@given(cuts=st.lists(st.integers(0, 3 * RATE), max_size=40))
def test_the_cut_into_blocks_changes_nothing(samples, reference, cuts):
    localizer = Localizer(SQUARE, RATE)
    blocks = np.split(samples, sorted(cuts))
    assert [each for block in blocks for each in localizer.push(block)] == reference


@pytest.mark.parametrize("gain", [1e-6, 1e-3, 30.0, 3e8])
def test_the_level_changes_nothing(samples, reference, gain):
    for one, other in zip(Localizer(SQUARE, RATE).push(samples * gain), reference, strict=True):
        assert azimuths(one) == pytest.approx(azimuths(other), abs=0.1)


@pytest.mark.parametrize("kind", ["<i2", ">i2", "<i4"])
def test_integers_give_what_their_floats_give(samples, kind):
    scale = np.iinfo(kind).max + 1
    integers = (samples * scale).astype(kind)
    assert Localizer(SQUARE, RATE).push(integers) == Localizer(SQUARE, RATE).push(integers / scale)


@settings(max_examples=6)
@given(order=st.permutations(range(4)))
def test_the_order_of_the_channels_changes_nothing(samples, reference, order):
    array = MicArray(SQUARE.positions[order])
    assert Localizer(array, RATE).push(samples[:, order]) == reference


@settings(max_examples=8)
@given(turn=st.floats(-180, 180), line=st.booleans())
def test_turning_the_array_turns_the_answer(turn, line):
    array = MicArray([[x, 0, 0] for x in (0, 0.05, 0.1, 0.15)]) if line else SQUARE
    samples = heard(array, 50, 120, seconds=3)
    cos, sin = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    rotation = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    turned = MicArray(array.positions @ rotation.T, facing=rotation @ array.facing)
    before = azimuths(Localizer(array, RATE).push(samples)[-1])
    assert len(before) == 2
    assert hears(Localizer(turned, RATE).push(samples)[-1], *np.add(before, turn), within=1)


def assert_sound(estimate):
    assert sum(estimate.count_probabilities) == pytest.approx(1)
    assert np.argmax(estimate.count_probabilities) == estimate.count
    assert len({source.id for source in estimate.sources}) == estimate.count
    beliefs = [source.probability for source in estimate.sources]
    assert beliefs == sorted(beliefs, reverse=True)
    for source in estimate.sources:
        x, y, z = source.direction
        assert math.hypot(x, y, z) == pytest.approx(1)
        assert source.azimuth == pytest.approx(math.atan2(y, x))
        assert 0 < source.probability <= 1
        assert 0 < source.azimuth_stddev < math.pi


def test_estimates_are_consistent(reference):
    assert [each.time for each in reference] == [n / 10 for n in range(1, 31)]
    for estimate in reference:
        assert_sound(estimate)


@pytest.mark.filterwarnings("error")
@example(junk=np.full((4000, 4), 1e9), first_sample=0, yaw=None)
@given(
    junk=arrays.arrays(
        st.sampled_from(["f2", "f4", "f8", "i1", "i8"]), st.tuples(st.integers(0, 5000), st.just(4))
    ),
    first_sample=st.none() | st.integers(0, 2**64 - 1),
    yaw=st.none() | st.floats(),
)
def test_no_block_poisons_what_follows(samples, junk, first_sample, yaw):
    localizer = Localizer(SQUARE, RATE, on_fault=lambda fault: None)
    localizer.push(samples[:8000], yaw=0.0)
    estimates = localizer.push(junk, first_sample=first_sample, yaw=yaw)
    estimates += localizer.push(np.tile(samples, (2, 1)))
    for estimate in estimates:
        assert_sound(estimate)
    assert hears(estimates[-1], 40, -100)


def values(setting):
    if setting.choices:
        return st.sampled_from(setting.choices)
    if isinstance(setting.default, str):
        return st.just("")
    if isinstance(setting.default, tuple):
        return st.lists(st.floats(*setting.limits), min_size=2, max_size=3)
    return (st.integers if isinstance(setting.default, int) else st.floats)(*setting.limits)


@pytest.mark.filterwarnings("error")
@settings(max_examples=60)
@given(
    changes=st.fixed_dictionaries({}, optional={n: values(s) for n, s in SETTINGS.items()}),
    rate=st.sampled_from([8000, 11025, 16000, 44100, 96000]),
    positions=arrays.arrays(float, (4, 3), elements=st.integers(-9, 9), fill=st.nothing()),
    size=st.sampled_from([0.001, 0.01, 0.1]),
)
def test_any_set_up_gives_estimates_or_a_refusal(samples, changes, rate, positions, size):
    try:
        localizer = Localizer(MicArray(positions * size), rate, changes, on_fault=lambda _: None)
    except InputError:
        return
    estimates = localizer.push(samples)
    assert abs(len(estimates) - len(samples) / rate / localizer.settings["period"]) <= 1
    for estimate in estimates:
        assert_sound(estimate)


@given(
    name=st.sampled_from(sorted(SETTINGS)) | st.text(),
    value=st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.text()
    | st.lists(st.floats()),
)
def test_any_setting_is_taken_in_its_type_or_refused(name, value):
    try:
        taken = Settings({name: value})
    except InputError:
        return
    assert type(taken[name.lower()]) is type(SETTINGS[name.lower()].default)
