"""What the nodes have in common: a lifecycle, parameters, QoS and a thread that does the work."""

from __future__ import annotations

import os
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions

from srpnmf_ros.config.node_parameters import NODES
from srpnmf_ros.errors import InputError, unknown
from srpnmf_ros.nodes import MUTE_VARIABLE, REFUSED, rclpy_private
from srpnmf_ros.nodes.diagnostics import ERROR, OK, WARN, Reporter, Status
from srpnmf_ros.nodes.parameters import declare_all

QUEUE_DEPTH = 1000  # messages; at 10x, 10 s of ours, or 1 s of a driver's that last 10 ms
DIAGNOSTICS_PERIOD = 1.0  # s
LONGEST_STEP = 0.25  # s that a step should wait for work; a transition waits for the step
START_GRACE = 6.0  # s in which the other nodes may still be starting


class Unattended(MutuallyExclusiveCallbackGroup):
    """Keeps its members, and their QoS events, out of the executor's every wait."""

    def can_execute(self, entity: object) -> bool:
        return False


class BaseNode(LifecycleNode):
    """A managed node. A subclass checks its parameters in `__init__`, and fills in the hooks.

    While it is active, one thread calls `step` and `statuses` in turn, so they need no locks.
    The executor has only the services, and sleeps.
    """

    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        rclpy_private.survive_impossible_transitions(self)
        rclpy_private.regroup_clock(self, Unattended())  # a simulator ticks 1000 times a second
        self.hardware_id = ""
        self._definitions = NODES[kind]
        self.values = declare_all(self, kind)
        self.add_on_set_parameters_callback(self._on_set_parameters)

        self._reporter = Reporter(self, self.publisher(DiagnosticArray, "/diagnostics", 10))
        self._born = time.monotonic()
        self._is_active = False
        self._mute = Path(os.environ[MUTE_VARIABLE]) if MUTE_VARIABLE in os.environ else None
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()

    def activate(self) -> None:
        """Open the inputs, or raise InputError."""

    def step(self) -> None:
        """Wait for some work, for about LONGEST_STEP at most, and do it."""
        raise NotImplementedError

    def statuses(self) -> Iterable[Status]:
        """How the active node is doing. This only reports."""
        return ()

    def deactivate(self) -> None:
        """Close the inputs. The subscriptions go by themselves."""

    def reconfigure(self, values: Mapping[str, Any]) -> None:
        """Check changed `live` parameters, or raise InputError. A step may be under way."""

    def start(self) -> None:
        """Configure and activate the node, unless that is left to a lifecycle manager."""
        self._turn_to(self._idle)
        if self.values["autostart"]:
            self.trigger_configure()
            if self._mute and self._mute.exists():
                self.get_logger().warning("Staying inactive, as it was before it crashed.")
            elif self.trigger_activate() != TransitionCallbackReturn.SUCCESS:
                raise SystemExit(REFUSED)

    def publisher(self, kind: type, topic: str, depth: int) -> Any:
        """A reliable publisher whose QoS users can override."""
        return self._overridable(partial(self.create_publisher, kind, topic, depth), topic)

    def subscription(
        self, kind: type, topic: str, qos: QoSProfile, overridable: bool = True, raw: bool = False
    ) -> Any:
        """A subscription that wakes nobody: read it with `rclpy_private.waiting` in a step."""
        create = partial(self.create_subscription, kind, topic, _ignore, qos, raw=raw)
        if overridable:
            return self._overridable(create, topic)
        return create(callback_group=Unattended())

    def now_ns(self) -> int:
        """The ROS time. Unlike `get_clock`, this keeps up with /clock."""
        rclpy_private.update_clock(self)
        return self.get_clock().now().nanoseconds

    def report(self) -> None:
        """Publish the diagnostics now."""
        now_ns = self.now_ns()
        statuses = [*self.statuses(), *self._clock_status(now_ns)]
        self._reporter.report(statuses, self.hardware_id, now_ns)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self.activate()
        except Exception as error:  # which rclpy would swallow
            is_ours = not isinstance(error, InputError)
            self.get_logger().fatal(traceback.format_exc() if is_ours else str(error))
            self._unsubscribe()
            return TransitionCallbackReturn.FAILURE
        self._turn_to(self._work)
        self._is_active = True
        if self._mute:
            self._mute.unlink(missing_ok=True)
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._turn_to(self._idle)
        if self._mute:
            self._mute.parent.mkdir(exist_ok=True)  # the system clears out old temporary folders
            self._mute.touch()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def destroy_node(self) -> None:
        self._turn_to(None)
        super().destroy_node()

    def _turn_to(self, task: Callable[[], None] | None) -> None:
        """End what the node's thread is doing, and give it another task."""
        if self._thread:
            self._stopping.set()
            self._thread.join()
            self._stopping.clear()
        if self._is_active:
            self._is_active = False
            self.deactivate()
            self._unsubscribe()
        if task:
            self._thread = threading.Thread(target=task, daemon=True)
            self._thread.start()

    def _work(self) -> None:
        due = time.monotonic() + DIAGNOSTICS_PERIOD
        try:
            while not self._stopping.is_set():
                self.step()
                if (now := time.monotonic()) >= due:
                    due = max(due + DIAGNOSTICS_PERIOD, now + DIAGNOSTICS_PERIOD / 2)
                    self.report()
        except Exception as error:  # end the process, or it would live on, deaf
            assert self.executor
            self.executor.create_task(_raise, error)

    def _idle(self) -> None:
        name = self.get_fully_qualified_name()
        message = f"Not active. `ros2 lifecycle list {name}` shows the transitions."
        status = Status("lifecycle", WARN, message, logged=False)
        while not self._stopping.wait(DIAGNOSTICS_PERIOD):
            self._reporter.report([status], self.hardware_id, self.now_ns())

    def _unsubscribe(self) -> None:
        for subscription in list(self.subscriptions):
            if subscription.callback is _ignore:  # and so not /clock
                self.destroy_subscription(subscription)

    def _clock_status(self, now_ns: int) -> list[Status]:
        if not self.get_parameter("use_sim_time").value:
            return []
        if now_ns:
            return [Status("clock", OK, "Following /clock.")]
        message = (
            "use_sim_time is set, but nothing has come on /clock, so time stands at 0. Unset it, "
            "or publish /clock, as `ros2 bag play --clock` does."
        )
        is_overdue = time.monotonic() - self._born > START_GRACE
        return [Status("clock", ERROR if is_overdue else WARN, message, logged=is_overdue)]

    def _overridable(self, create: Callable[..., Any], topic: str) -> Any:
        options = QoSOverridingOptions.with_default_policies()
        try:
            entity = create(qos_overriding_options=options, callback_group=Unattended())
        except Exception as error:  # rclpy's have no common base
            raise InputError(f"Can't set up topic {topic!r}: {error}") from None
        prefix = f"qos_overrides.{self.resolve_topic_name(topic)}.{type(entity).__name__.lower()}"
        for name in rclpy_private.given_parameters(self):
            if name.startswith(f"{prefix}.") and not self.has_parameter(name):
                policies = self.get_parameters_by_prefix(prefix)
                raise unknown("QoS override", name, (f"{prefix}.{each}" for each in policies))
        return entity

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = {
                each.name: self._definitions[each.name].parse(each.value)
                for each in parameters
                if each.name in self._definitions
            }
            if changes:
                self.reconfigure(self.values | changes)
                self.values = self.values | changes
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _ignore(message: object) -> None:
    """The callback of a subscription that is never executed."""


def _raise(error: Exception) -> None:
    raise error
