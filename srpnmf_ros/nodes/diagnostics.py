"""How a node reports on itself: on /diagnostics (REP-107) and in its log."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.time import Time

from srpnmf_ros.checks.faults import Fault

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
LOG_REPEAT = 10.0  # s between two logs about one status


@dataclass(frozen=True)
class Status:
    """One line of a node's diagnostics."""

    name: str
    level: bytes
    message: str
    values: Mapping[str, object] = field(default_factory=dict)
    logged: bool = True


def fault_status(name: str, faults: Iterable[Fault]) -> Status:
    """The array's faults with their remedies, and the channels of each kind."""
    faults = list(faults)
    if not faults:
        return Status(name, OK, "No fault found.")
    level = ERROR if any(each.fatal for each in faults) else WARN
    message = " ".join(each.message for each in faults)
    return Status(name, level, message, {each.kind: list(each.channels) for each in faults})


class Reporter:
    """Publishes a node's statuses, and logs what is wrong."""

    def __init__(self, node: Node, publisher: Any) -> None:
        self._node, self._publisher = node, publisher
        self._prefix = f"{node.get_namespace()}/{node.get_name()}".lstrip("/")
        self._logged: dict[str, tuple[bytes, float]] = {}

    def report(self, statuses: Iterable[Status], hardware_id: str, now_ns: int) -> None:
        """Send one message with them all."""
        statuses = list(statuses)
        for status in statuses:
            if status.logged:
                self._log(status)
        if self._publisher.get_subscription_count():
            message = DiagnosticArray(status=[self._line(each, hardware_id) for each in statuses])
            message.header.stamp = Time(nanoseconds=now_ns).to_msg()
            self._publisher.publish(message)

    def _line(self, status: Status, hardware_id: str) -> DiagnosticStatus:
        return DiagnosticStatus(
            level=status.level,
            name=f"{self._prefix}: {status.name}",
            message=status.message,
            hardware_id=hardware_id,
            values=[KeyValue(key=key, value=str(value)) for key, value in status.values.items()],
        )

    def _log(self, status: Status) -> None:
        """Log a fault when it starts, worsens or has lasted, and its end."""
        level, when = self._logged.get(status.name, (OK, -LOG_REPEAT))
        now = time.monotonic()
        if status.level == level == OK or (status.level <= level and now - when < LOG_REPEAT):
            return
        self._logged[status.name] = status.level, now
        # rclpy ties a severity to each line of code that logs.
        if status.level == OK:
            self._node.get_logger().info(status.message)
        elif status.level == WARN:
            self._node.get_logger().warning(status.message)
        else:
            self._node.get_logger().error(status.message)
