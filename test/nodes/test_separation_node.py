"""separation_node beside localization_node, each a real process."""

from importlib.util import find_spec

import numpy as np
import pytest
from scenes import ARRAY, PRESET, RATE, demo

pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")

from ros_harness import EPOCH_NS, audio_frames, stamp_ns, values_of
from running import Running
from srpnmf_ros.msg import AudioFrame, Voice
from std_msgs.msg import Bool

from srpnmf_ros import load_array
from srpnmf_ros.io.stream import Block
from srpnmf_ros.separation.recording import separate

NODE = "separation_node"
SAMPLES = demo(3, 7)  # one talker throughout, and another from 1.5 s


def start(ros, parameters=None, **options):
    """Both nodes. Subscribe to what you need, and then `meet` this one."""
    process = ros.start(NODE, ARRAY | (parameters or {}), **options)
    localization = Running(ros)
    ros.wait(lambda: localization.audio.get_subscription_count() == 2, "both nodes")
    return process, localization


def alike(stream, voice):
    """The highest correlation of the two, at any lag."""
    size = len(stream) + len(voice)
    products = np.fft.irfft(np.fft.rfft(stream, size) * np.fft.rfft(voice, size).conj())
    return products.max() / np.linalg.norm(stream) / np.linalg.norm(voice)


@pytest.fixture(scope="module")
def expected():
    return separate([Block(SAMPLES, RATE, 0)], load_array(PRESET))


@pytest.mark.skipif(find_spec("audio_common_msgs") is not None, reason="needs it to be missing")
def test_gives_the_apis_voices_and_the_chosen_speech(ros, expected):
    (process, localization), (first, second) = start(ros), expected
    voices, speech = ros.connect(Voice, "voices"), ros.connect(Voice, "speech")
    assert ros.set_parameter(NODE, "speech_id", second).successful
    ros.meet("localization_node")
    ros.wait(lambda: ros.node.count_subscribers(f"{ros.namespace}/doa") == 2)
    for frame in audio_frames(SAMPLES):
        localization.hear([frame])
        ros.wait(lambda: speech and speech[-1].first_sample > frame.first_sample - 512)  # noqa: B023
    ros.wait(lambda: sum(each.first_sample > 3.8 * RATE for each in voices) == 2)

    assert {each.id for each in voices} == {each.id for each in localization.doa[-1].sources}
    for id_, whole in expected.items():
        own = [each for each in voices if each.id == id_]
        assert all(stamp_ns(each) == EPOCH_NS + each.first_sample * 62500 for each in own)
        samples = np.concatenate([each.data for each in own])
        assert alike(samples, whole[own[0].first_sample :][: len(samples)]) > 0.99
    assert [each.first_sample for each in speech] == list(range(0, 512 * len(speech), 512))
    assert alike(np.concatenate([each.data for each in speech]), expected[second]) > 0.75
    assert {each.id for each in speech} == {0, second}
    assert "audio_common_msgs" in process.output
    status = ros.status(lambda status: status.name.endswith("voices"))
    assert values_of(status)["ids"] == str([first, second])


def test_speaks_whisper_ros_and_ros4hri(ros, foreign, expected, tmp_path):
    for package, names in {
        "hri_msgs": "IdsList",
        "audio_common_msgs": "AudioData, AudioStamped",
    }.items():
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").touch()
        (tmp_path / package / "msg.py").write_text(f"from driver_msgs.msg import {names}\n")
    env = foreign.env | {"PYTHONPATH": f"{tmp_path}:{foreign.env['PYTHONPATH']}"}
    _, localization = start(ros, {"ros4hri": True}, env=env)
    kinds, (first, second) = foreign.classes, expected
    audio = ros.collect(kinds.AudioData, f"/humans/voices/v{first}/audio")
    speaking = ros.collect(Bool, f"/humans/voices/v{first}/is_speaking")
    tracked = ros.connect(kinds.IdsList, "/humans/voices/tracked")
    speech = ros.connect(kinds.AudioStamped, "speech")
    ros.meet(NODE)
    for count, frame in enumerate(audio_frames(SAMPLES), 1):
        localization.hear([frame])
        ros.wait(lambda: len(tracked) >= count)  # noqa: B023
    ros.wait(lambda: len(speech) == 123 and audio and speaking)

    info = speech[-1].audio.info
    assert (info.format, info.channels, info.rate, info.chunk) == (1, 1, RATE, 512)
    stream = np.array([each.audio.audio_data.float32_data for each in speech])
    assert stream.shape[1] == 512
    assert alike(stream.ravel(), expected[first]) > 0.85  # the first talker keeps the floor
    assert tracked[-1].ids == [f"v{first}", f"v{second}"]
    assert any(each.data for each in speaking)
    assert (
        alike(np.frombuffer(b"".join(each.data for each in audio), "<i2") / 1.0, expected[first])
        > 0.6
    )
    ros.drive(NODE, "deactivate", "inactive")
    ros.wait(lambda: not tracked[-1].ids, "nobody to be tracked")


@pytest.mark.skipif(find_spec("hri_msgs") is not None, reason="needs it to be missing")
def test_ros4hri_names_what_is_missing(ros):
    process = ros.start(NODE, ARRAY | {"ros4hri": True})
    assert process.wait(60) == 2
    assert "ros4hri needs hri_msgs" in process.output


def test_says_that_nothing_guides_it(ros):
    ros.start(NODE, ARRAY)
    audio = ros.publisher(AudioFrame, "audio")
    ros.meet(NODE)
    for frame in audio_frames(SAMPLES[: 2 * RATE]):
        audio.publish(frame)
    ros.status(lambda status: "start localization_node" in status.message)
