"""Plays a file or a bag for the capture node, at the pace of a microphone."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.duration import Duration

from srpnmf_ros.io.audio import is_bag, open_audio
from srpnmf_ros.io.stream import NS, Block, Continuity
from srpnmf_ros.nodes import BAG_HEADING, RESEND_WAIT
from srpnmf_ros.nodes.base import LONGEST_STEP, BaseNode
from srpnmf_ros.nodes.conversions import MESSAGES, pose_message
from srpnmf_ros.nodes.diagnostics import OK, WARN
from srpnmf_ros.nodes.rclpy_private import given_parameters

# A file starts this long after its last new subscriber. DDS may need over 3 s to connect
# a node that has just started, and those who read its results should get the beginning too.
SETTLE = 3.3  # s
CATCH_UP = 0.5  # s; a player that is further behind slips, and doesn't flood its subscribers


class Player:
    """Gives the blocks for the publisher `audio` as they fall due, and publishes a bag's poses."""

    def __init__(self, node: BaseNode, audio: Any) -> None:
        self._node, self._audio, values = node, audio, node.values
        self.name = values["file"] if isinstance(values["file"], str) else " ".join(values["file"])
        frame_id = values["frame_id"] if "frame_id" in given_parameters(node) else ""
        # Beside a file, the localization node still has the robot's live poses.
        poses = ("heading_topic", "fixed_frame") if is_bag(values["file"]) else ()
        self._recording = open_audio(
            values["file"],
            values["topic"] or None,
            raw=values["raw"] or None,
            frame_id=frame_id,
            block_seconds=values["period"],
            **{name: values[name] or None for name in poses},
        )
        self.frame_id = frame_id or self._recording.frame_id or values["frame_id"]
        self._poses = node.publisher(Odometry, BAG_HEADING, audio.qos_profile.depth)

    def play(self, enter: Callable[[bytes, str], None]) -> Iterator[Block | None]:
        """From the start, with None while no block is due. `enter` is told of each new state."""
        enter(OK, "About to play.")
        count, since = 0, time.monotonic()
        while not (count and time.monotonic() - since > SETTLE):
            if time.monotonic() - since > SETTLE:
                enter(WARN, f"Waiting for a subscriber to {self._audio.topic_name}.")
            time.sleep(LONGEST_STEP / 2)
            yield None
            if (now := self._audio.get_subscription_count()) != count:
                count, since = now, time.monotonic()

        enter(OK, f"Playing {self.name}.")
        progress, due, had_pose = Continuity(), time.monotonic(), False
        for block in self._looped():
            self._announce_pose(block, had_pose)
            had_pose = block.pose is not None
            duration = (progress.add(block) + len(block.samples)) / block.sample_rate
            due = max(due + duration / self._node.values["speed"], time.monotonic() - CATCH_UP)
            yield from _until(due)
            yield block
        enter(OK, f"Played {self.name} to its end.")

    def _announce_pose(self, block: Block, had_pose: bool) -> None:
        """Ahead of its audio, so that it is there when needed."""
        if block.pose is not None:
            header = MESSAGES.header(block.end_stamp_ns or 0, self._recording.fixed_frame)
            self._poses.publish(pose_message(block.pose, header, self.frame_id))
            if not had_pose:  # a subscriber knows to wait only for those that follow
                self._poses.wait_for_all_acked(Duration(seconds=RESEND_WAIT))

    def _looped(self) -> Iterator[Block]:
        """A bag keeps its stamps, so a loop jumps back. A file goes on like a live stream."""
        start_ns, position = self._node.now_ns(), 0
        while True:
            for block in self._recording.blocks():
                if block.stamp_ns is None:
                    stamp_ns = start_ns + position * NS // block.sample_rate
                    block = replace(block, first_sample=position, stamp_ns=stamp_ns)
                    position = block.end_sample
                yield block
            if not self._node.values["loop"]:
                return


def _until(due: float) -> Iterator[None]:
    """Sleep, and let the node do its other work now and then."""
    while (left := due - time.monotonic()) > LONGEST_STEP:
        time.sleep(LONGEST_STEP)
        yield None
    time.sleep(max(left, 0))
