"""The bytes that the nodes write and read themselves, against rclpy's own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")

from rclpy.serialization import deserialize_message, serialize_message
from ros_harness import audio_frames
from srpnmf_ros.msg import AudioFrame, DoaArray, SourceCount

from srpnmf_ros import Estimate, Source
from srpnmf_ros.io.stream import Block
from srpnmf_ros.nodes import cdr
from srpnmf_ros.nodes.conversions import MESSAGES

NUMBERS = st.floats(-4, 4, width=32)
STAMPS, FRAMES = st.integers(-1, 2**63), st.text("abé/_", max_size=9)
SOURCES = st.builds(
    Source,
    st.integers(1, 2**32 - 1),
    st.tuples(NUMBERS, NUMBERS, NUMBERS),
    *[NUMBERS] * 4,
    *[st.booleans()] * 2,
)


@given(STAMPS, FRAMES, st.lists(SOURCES, max_size=4), st.lists(NUMBERS, max_size=9))
def test_results_read_back_as_rclpys_messages(stamp_ns, frame, sources, probabilities):
    estimate = Estimate(0.0, 0, tuple(probabilities), tuple(sources))
    start, header = cdr.header(stamp_ns, frame), MESSAGES.header(stamp_ns, frame)
    doa = deserialize_message(cdr.doa_array(start, sources), DoaArray)
    assert doa == MESSAGES.directions(sources, header)
    count = deserialize_message(cdr.source_count(start, estimate), SourceCount)
    assert count == MESSAGES.count(estimate, header)


@given(STAMPS, FRAMES, st.integers(1, 5), st.integers(1, 9), st.integers(0, 2**40))
def test_audio_goes_both_ways(stamp_ns, frame, length, channels, first_sample):
    samples = np.arange(length * channels, dtype=np.float32).reshape(channels, length).T
    (message,) = audio_frames(samples, 48000, first_sample=first_sample)
    message.header = MESSAGES.header(stamp_ns, frame)

    data = cdr.audio_frame(cdr.header(stamp_ns, frame), Block(samples, 48000, first_sample))
    assert deserialize_message(data, AudioFrame) == message
    read = cdr.read_audio_frame(serialize_message(message))
    assert (read.first_sample, read.sample_rate, read.channels) == (first_sample, 48000, channels)
    assert read.data.tolist() == message.data.tolist() and read.header.frame_id == frame
    stamp = message.header.stamp
    assert (read.header.stamp.sec, read.header.stamp.nanosec) == (stamp.sec, stamp.nanosec)
