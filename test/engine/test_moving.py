"""Who is who and where they stand, while the array turns, tilts and drives."""

import cmath
import itertools
import math

import numpy as np
import pytest
from open_air import RATE, Emitter, at, period_of, voice
from plane_wave import degrees_apart

from srpnmf_ros import InputError, Localizer, MicArray, Pose
from srpnmf_ros.engine import resting
from srpnmf_ros.engine.tracking.counting import Counter

SQUARE = MicArray([[0.032, 0, 0], [0, 0.032, 0], [-0.032, 0, 0], [0, -0.032, 0]])
LINE = MicArray([[0, y, 0] for y in (-0.06, -0.02, 0.02, 0.06)])
CUBE = MicArray(list(itertools.product([-0.04, 0.04], repeat=3)))
LEFT = 1.2 + 1.8j


def ramp(time, start, end):
    return min(max((time - start) / (end - start), 0), 1)


def pose(place=0j, yaw=0.0, pitch=0.0, roll=0.0):
    return Pose.from_angles(*np.radians([yaw, pitch, roll]), (place.real, place.imag, 0.0))


def driving(time):
    return pose(0.5 * time + 0j)


def listen(sources, seconds, moves=lambda time: pose(), array=SQUARE, told=None, **settings):
    """`told` gives the poses that the localizer gets, if they are not the true ones."""
    localizer, estimates = Localizer(array, RATE, settings), []
    for number in range(round(10 * seconds)):
        block = period_of(array, sources, number, moves((number + 0.5) / 10))
        estimates += localizer.push(block, pose=(told or moves)((number + 1) / 10))
    return estimates


def ids(estimates):
    return {source.id for each in estimates for source in each.sources}


def speaking(estimates, start, end):
    sources = (s for each in estimates if start <= each.time <= end for s in each.sources)
    return {source.id for source in sources if source.active}


def placed(estimates):
    return [source for each in estimates for source in each.sources if source.position]


def bearing(source):
    return math.degrees(math.atan2(source.ray[1], source.ray[0]))


@pytest.mark.parametrize(
    ("array", "roll", "pitch"), [(SQUARE, 0, -25), (CUBE, 0, 40), (CUBE, 180, 20), (LINE, 0, 25)]
)
def test_a_head_that_pans_and_tilts_keeps_each_talker(array, roll, pitch):
    def head(time):
        return pose(yaw=60 * ramp(time, 2, 3), pitch=pitch * ramp(time, 2.5, 3.5), roll=roll)

    estimates = listen([Emitter(voice(0), at(65)), Emitter(voice(1), at(5))], 5, head, array)
    assert len(ids(estimates)) == 2
    for estimate in estimates[15:]:
        assert sorted(map(bearing, estimate.sources)) == pytest.approx([5, 65], abs=8)
    assert not placed(estimates)


def test_a_line_that_turns_its_back_on_a_talker_keeps_their_ray():
    estimates = listen(
        [Emitter(voice(1), at(-20), height=0)], 5, lambda t: pose(yaw=120 * ramp(t, 2, 4)), LINE
    )
    (source,) = estimates[-1].sources
    assert len(ids(estimates)) == 1
    assert (math.degrees(source.azimuth), bearing(source)) == pytest.approx((-40, -20), abs=6)


def test_driving_past_two_talkers_places_both():
    places = LEFT, 1.6 - 1.4j
    estimates = listen([Emitter(voice(n), each) for n, each in enumerate(places)], 6, driving)
    assert len(ids(estimates)) == 2
    found = sorted((complex(*each.position) for each in estimates[-1].sources), key=np.real)
    assert found == pytest.approx(places, abs=0.15)
    for source in placed(estimates):
        error = min(abs(complex(*source.position) - each) for each in places)
        assert error < 2 * source.position_stddev < 2
        assert min(np.linalg.eigvalsh(source.position_covariance)) > 0


def test_the_covariance_allows_for_odometry_that_drifts():
    def odometry(time):
        """3 % too far, and turning by 1.5° a metre."""
        yaw = 0.75 * time
        return pose(cmath.rect(1.03 * 0.5 * time, math.radians(yaw / 2)), yaw)

    last = listen([Emitter(voice(1), LEFT)], 6, driving, told=odometry)[-1]
    truth = last.pose @ driving(6).inverse() @ pose(LEFT)
    (source,) = last.sources
    assert math.dist(source.position, truth.position[:2]) < 2 * source.position_stddev < 0.6


@pytest.mark.parametrize(
    ("place", "moves"),
    [
        (LEFT, lambda time: pose()),
        (4.5 + 0j, driving),
        (lambda time: at(20 * time), lambda time: pose()),
        (lambda time: 4 + (2.5 - 0.8 * time) * 1j, driving),
        (lambda time: 1 + (1 + 0.4 * time) * 1j, driving),
        (lambda time: 0.5 * time + 1.5j, driving),
    ],
    ids=["still", "straight at", "circling", "crossing", "leaving", "alongside"],
)
def test_no_position_where_bearings_show_none(place, moves):
    estimates = listen([Emitter(voice(1), place)], 5, moves)
    assert all(each.count for each in estimates[20:])
    assert not placed(estimates)


def test_a_position_outlasts_a_long_stay_but_not_a_reset_of_the_odometry():
    def moves(time):
        return driving(min(time, 5))

    def told(time):
        return moves(time) if time < 19 else pose(-7 + 0j, 90)

    estimates = listen([Emitter(voice(1), LEFT)], 20, moves, told=told)
    assert complex(*estimates[185].sources[0].position) == pytest.approx(LEFT, abs=0.15)
    assert not placed(estimates[190:])
    assert len(ids(estimates)) == 1


@pytest.mark.parametrize(
    "moves",
    [
        lambda t: pose(),
        lambda t: pose(yaw=170 * ramp(t, 5, 8)),
        lambda t: driving(2 * ramp(t, 5, 8)),
    ],
    ids=["still", "turning", "driving"],
)
def test_talkers_return_under_their_ids_and_a_stranger_gets_a_new_one(moves):
    people = [
        Emitter(voice(0), LEFT, ((0, 2), (11, 13))),
        Emitter(voice(1), 1 - 2j, ((2, 4), (9, 11))),
        Emitter(voice(2), -2 + 0j, ((13, 15),)),
    ]
    estimates = listen(people, 15, moves)
    assert estimates[85].count == 0
    turns = [speaking(estimates, start + 0.8, start + 2) for start in (0, 2, 9, 11, 13)]
    assert turns == [{1}, {2}, {2}, {1}, {3}]


def test_a_place_tells_who_returns_after_the_robot_has_driven_on():
    """The stranger is where the first talker was last heard, as a bearing."""
    first = Emitter(voice(1), LEFT, ((0, 4), (11, 13)))
    stranger = Emitter(voice(0), 4 + at(114), ((9, 11),))
    estimates = listen([first, stranger], 13, lambda time: driving(min(time, 8)))
    assert [speaking(estimates, start + 1, start + 2) for start in (2, 9, 11)] == [{1}, {2}, {1}]


def test_ids_are_forgotten_after_their_memory():
    person = Emitter(voice(1), LEFT, ((0, 2), (8, 10)))
    assert ids(listen([person], 10, id_memory=2)) == {1, 2}


def test_neighbours_who_take_turns_keep_their_own_ids():
    people = [
        Emitter(voice(0), at(0), ((0, 2), (5, 7))),
        Emitter(voice(1), at(18), ((2.5, 4.5), (7.5, 9.5))),
    ]
    estimates = listen(people, 9.5)
    first, second, *later = (speaking(estimates, t + 1, t + 2) for t in (0, 2.5, 5, 7.5))
    assert len(first) == len(second) == 1 and first != second
    assert later == [first, second]


def test_a_sector_hides_a_loudspeaker_while_the_robot_turns():
    def yaw(time):
        return 100 * ramp(time, 2, 3.5)

    sources = [
        Emitter(voice(0), lambda t: at(180 + yaw(t), 0.3), height=0),
        Emitter(voice(1), at(60)),
    ]
    estimates = listen(sources, 6, lambda t: pose(yaw=yaw(t)), ignore_sectors=[160, -160])
    assert all(degrees_apart(bearing(s), 60) < 10 for each in estimates for s in each.sources)
    assert all(each.count == 1 for each in estimates[15:])


def test_a_masked_place_stays_put_while_the_robot_drives_and_turns():
    sources = [Emitter(voice(0), LEFT, ((0, 4),)), Emitter(voice(1), 2 - 2j)]
    mask = [LEFT.real, LEFT.imag, 0.3]
    estimates = listen(sources, 6, lambda t: pose(0.5 * t + 0j, 20 * t), ignore_places=mask)
    assert all(bearing(source) < 0 for each in estimates for source in each.sources)
    assert all(each.count == 1 for each in estimates[15:])


def test_a_sound_has_an_id_of_its_own_and_a_talkers_once_it_proves_to_be_one(monkeypatch):
    weigh, verdicts = Counter.weigh, iter([True] * 20 + [False] * 20 + [True] * 20)
    monkeypatch.setattr(resting, "TOGETHER", 0.1)  # one verdict a period

    def judged(*arguments, **options):
        peaks = weigh(*arguments, **options)
        if next(verdicts):
            return peaks
        return [peak._replace(probability=0.01, sound=peak.probability) for peak in peaks]

    monkeypatch.setattr(Counter, "weigh", judged)
    estimates = listen([Emitter(voice(1), LEFT)], 6)
    reported = [([s.id for s in e.sources], [s.id for s in e.sounds]) for e in estimates[19::20]]
    assert reported == [([1], []), ([], [2]), ([1], [])]
    assert estimates[39].sounds[0].probability > 0.5


def test_a_pose_is_reported_only_while_it_is_known():
    poses = {0: pose(yaw=90), 1: None, 2: Pose((0, 0, 0, 0)), 3: pose(yaw=-30)}
    estimates = listen([Emitter(voice(1), at(40))], 4, told=lambda t: poses[min(int(t), 3)])
    rays = [each.sources[0].ray and bearing(each.sources[0]) for each in estimates[8::10]]
    assert rays == pytest.approx([130, None, None, 10], abs=3)
    assert len(ids(estimates)) == 1


@pytest.mark.parametrize(
    "arguments", [{"pose": (1, 2)}, {"pose": Pose(np.eye(3))}, {"pose": Pose(), "yaw": 0.0}]
)
def test_what_is_no_pose_is_refused(arguments):
    with pytest.raises(InputError, match="Pose"):
        Localizer(SQUARE, RATE).push(np.zeros((10, 4)), **arguments)
