"""Turns `doa` and `other_sounds` back into the estimates that belong to a block of audio."""

from __future__ import annotations

import time
from collections import deque

from rclpy.qos import QoSProfile

from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.io.stream import NS, Block
from srpnmf_ros.io.transforms import stamp_of
from srpnmf_ros.msg import Doa, DoaArray
from srpnmf_ros.nodes import rclpy_private
from srpnmf_ros.nodes.base import QUEUE_DEPTH, START_GRACE, BaseNode
from srpnmf_ros.nodes.diagnostics import ERROR, OK, WARN, Status
from srpnmf_ros.separation.separator import STALE

PATIENCE = 1.0  # s to wait for an estimate that is due
USUAL_NS = NS // 10  # between two estimates, until they show their period
SLACK_NS = 2_000_000  # by which two stamps of one instant may differ


class _Directions:
    """One topic's messages that the audio has yet to reach, with their stamps."""

    def __init__(self, node: BaseNode, topic: str) -> None:
        self.subscription = node.subscription(DoaArray, topic, QoSProfile(depth=QUEUE_DEPTH))
        self._ahead: deque[tuple[int, DoaArray]] = deque(maxlen=QUEUE_DEPTH)
        self._latest_ns = self.next_ns = 0

    def take(self) -> bool:
        """Whether any have come."""
        messages = list(rclpy_private.waiting(self.subscription))
        for message in messages:
            stamp_ns = stamp_of(message, 0)
            period_ns, self._latest_ns = stamp_ns - self._latest_ns, stamp_ns
            if period_ns < 0:  # time has started again
                self._ahead.clear()
            self.next_ns = stamp_ns + (period_ns if 0 < period_ns < STALE * NS else USUAL_NS)
            self._ahead.append((stamp_ns, message))
        return bool(messages)

    def until(self, stamp_ns: int) -> list[tuple[int, tuple[Source, ...]]]:
        """Hand over the sources that are stamped no later."""
        due = []
        while self._ahead and self._ahead[0][0] <= stamp_ns:
            stamp, message = self._ahead.popleft()
            due.append((stamp, tuple(map(_source, message.sources))))
        return due


class Guide:
    """Make one in the node's `activate`."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._talkers, self._sounds = _Directions(node, "doa"), _Directions(node, "other_sounds")
        self._doorbell = rclpy_private.Doorbell(node, self._talkers.subscription)
        self._heard: tuple[int, tuple[Source, ...]] = 0, ()  # the latest other sounds
        self._is_coming = True  # no wait has been in vain since the last message
        self._unguided = 0.0  # s of audio since the last estimate
        self._born = time.monotonic()

    def estimates(self, block: Block) -> list[Estimate]:
        """Those up to the block's end. They come just after the block, so this waits for them."""
        end_ns, rate = block.end_stamp_ns or 0, block.sample_rate
        self._wait(end_ns + SLACK_NS)
        self._sounds.take()
        estimates = []
        for stamp_ns, talkers in self._talkers.until(end_ns + SLACK_NS):
            *_, self._heard = self._heard, *self._sounds.until(stamp_ns)
            sounds = self._heard[1] if 0 <= stamp_ns - self._heard[0] < STALE * NS else ()
            early_ns = end_ns - stamp_ns if end_ns - stamp_ns > SLACK_NS else 0
            sample = block.end_sample - round(early_ns * rate / NS)
            if stamp_ns > (block.stamp_ns or 0) - STALE * NS:
                estimates.append(Estimate(sample / rate, sample, (), talkers, sounds))
        self._unguided = 0.0 if estimates else self._unguided + len(block.samples) / rate
        return estimates

    def status(self) -> Status:
        topic = self._talkers.subscription.topic_name
        if self._unguided < STALE:
            return Status("doa", OK, f"Following {topic}.")
        if self._node.count_publishers(topic):
            remedy = "Check that localization_node is active, and hears the same audio."
        else:
            remedy = "Nobody publishes it: start localization_node in the same namespace."
        is_overdue = time.monotonic() - self._born > START_GRACE
        message = f"No directions on {topic} for this audio, and so no voices. {remedy}"
        return Status("doa", ERROR if is_overdue else WARN, message, logged=is_overdue)

    def _wait(self, stamp_ns: int) -> None:
        deadline = time.monotonic() + PATIENCE
        self._is_coming |= self._talkers.take()
        while self._is_coming and self._talkers.next_ns <= stamp_ns:
            left = deadline - time.monotonic()
            self._doorbell.wait(max(left, 0))
            self._talkers.take()
            self._is_coming = left > 0


def _source(doa: Doa) -> Source:
    return Source(
        doa.id,
        (doa.direction.x, doa.direction.y, doa.direction.z),
        doa.azimuth,
        doa.elevation,
        doa.azimuth_stddev,
        doa.probability,
        doa.active,
        doa.ambiguous,
    )
