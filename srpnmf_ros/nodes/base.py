"""What the nodes have in common: parameters, QoS and diagnostics."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions

from srpnmf_ros.config.node_parameters import NODES, is_for_other_node, is_known
from srpnmf_ros.config.settings import Setting
from srpnmf_ros.errors import InputError, unknown

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
QUEUE_DEPTH = 1000  # messages; at 10x, 10 s of ours, or 1 s of a driver's that last 10 ms
DIAGNOSTICS_PERIOD = 1.0  # s
LOG_REPEAT = 10.0  # s between two logs about one status


@dataclass(frozen=True)
class Status:
    """One line of a node's diagnostics (REP-107)."""

    name: str
    level: bytes
    message: str
    values: Mapping[str, object] = field(default_factory=dict)
    logged: bool = True


class Unattended(MutuallyExclusiveCallbackGroup):
    """Keeps its members, and their QoS events, out of the executor's every wait."""

    def can_execute(self, entity: object) -> bool:
        return False


class BaseNode(Node):
    """A node whose parameters come from their definitions, and which reports on itself."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.hardware_id = ""
        self._definitions = NODES[name]
        self._check_names(name)
        self.values = {name: self._declare(each) for name, each in self._definitions.items()}
        self.add_on_set_parameters_callback(self._on_set_parameters)

        self._logged: dict[str, tuple[bytes, float]] = {}
        self._diagnostics = self.publisher(DiagnosticArray, "/diagnostics", 10)
        # Simulated time stands still exactly when there is something to report.
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(DIAGNOSTICS_PERIOD, self.report, clock=self.steady_clock)

    def statuses(self) -> Iterable[Status]:
        """How the node is doing now."""
        return ()

    def reconfigure(self, values: Mapping[str, Any]) -> None:
        """Take on changed `live` parameters, or refuse them with an InputError."""

    def publisher(self, kind: type, topic: str, depth: int) -> Any:
        """A reliable publisher whose QoS users can override."""
        create = partial(self.create_publisher, callback_group=Unattended())
        return self._overridable(create, kind, topic, QoSProfile(depth=depth))

    def subscription(self, kind: type, topic: str, *args: object, **options: Any) -> Any:
        """`create_subscription`, with a QoS that users can override."""
        return self._overridable(partial(self.create_subscription, **options), kind, topic, *args)

    def report(self) -> None:
        """Publish the diagnostics, and log what is wrong."""
        message = DiagnosticArray()
        message.header.stamp = self.get_clock().now().to_msg()
        node = f"{self.get_namespace()}/{self.get_name()}".lstrip("/")
        for status in self.statuses():
            if status.logged:
                self._log(status)
            values = [KeyValue(key=key, value=str(value)) for key, value in status.values.items()]
            message.status.append(
                DiagnosticStatus(
                    level=status.level,
                    name=f"{node}: {status.name}",
                    message=status.message,
                    hardware_id=self.hardware_id,
                    values=values,
                )
            )
        self._diagnostics.publish(message)

    def _log(self, status: Status) -> None:
        """Log a fault when it starts, worsens or has lasted, and its end."""
        level, when = self._logged.get(status.name, (OK, -LOG_REPEAT))
        now = time.monotonic()
        if status.level == level == OK or (status.level <= level and now - when < LOG_REPEAT):
            return
        self._logged[status.name] = status.level, now
        # rclpy ties a severity to each line of code that logs.
        if status.level == OK:
            self.get_logger().info(status.message)
        elif status.level == WARN:
            self.get_logger().warning(status.message)
        else:
            self.get_logger().error(status.message)

    def _overridable(self, create: Callable, kind: type, topic: str, *arguments: object) -> Any:
        options = QoSOverridingOptions.with_default_policies()
        try:
            entity = create(kind, topic, *arguments, qos_overriding_options=options)
        except Exception as error:  # rclpy's have no common base
            raise InputError(f"Can't set up topic {topic!r}: {error}") from None
        prefix = f"qos_overrides.{self.resolve_topic_name(topic)}.{type(entity).__name__.lower()}."
        for name in self._parameter_overrides:
            if name.startswith(prefix) and not self.has_parameter(name):
                raise unknown("QoS override", name, self._parameters)
        return entity

    def _check_names(self, node: str) -> None:
        for name in self._parameter_overrides:
            if not is_known(name, shared=True):
                self.get_logger().warning(f"Ignoring the unknown parameter {name!r}.")
            elif is_for_other_node(name, node):  # no fault, if it came from a section for both
                self.get_logger().info(f"Ignoring {name!r}, which only the other node takes.")

    def _declare(self, definition: Setting) -> Any:
        given = self._parameter_overrides.get(definition.name)
        # ROS reads an empty list as no value.
        value = (
            definition.parse(given.value)
            if given and given.value is not None
            else definition.default
        )
        listed = isinstance(value, tuple)
        # Declaring an empty list would type it as bytes, so the value is set in a second step.
        self.declare_parameter(
            definition.name, None, ParameterDescriptor(dynamic_typing=True), ignore_override=True
        )
        kind = Parameter.Type.DOUBLE_ARRAY if listed else None
        self.set_parameters([Parameter(definition.name, kind, value)])
        self.set_descriptor(definition.name, _descriptor(definition))
        return value

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = {
                each.name: self._definitions[each.name].parse(each.value)
                for each in parameters
                if each.name in self._definitions
            }
            if changes:
                self.reconfigure(self.values | changes)
                self.values |= changes
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _descriptor(definition: Setting) -> ParameterDescriptor:
    unit = f" ({definition.unit})" if definition.unit else ""
    descriptor = ParameterDescriptor(
        description=definition.description + unit,
        additional_constraints=" or ".join(definition.choices),
        read_only=not definition.live,
        dynamic_typing=True,  # so that 60 serves for 60.0; the definition checks the type
    )
    if definition.limits:
        low, high = definition.limits
        if isinstance(definition.default, int):
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
        elif isinstance(definition.default, float):
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(low), to_value=float(high))
            ]
        else:
            descriptor.additional_constraints = f"Each from {low:g} to {high:g}"
    return descriptor
