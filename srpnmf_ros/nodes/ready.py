"""Holds a recording back until the nodes listen. The launch files run it as a process."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

POLL = 0.2  # s between two requests; DDS may lose the first ones


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--node", action="append", default=[], help="wait until it is active")
    parser.add_argument("--resume", metavar="PLAYER", help="then unpause this rosbag2 player")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="or become this command")
    options = parser.parse_args()

    signal.signal(signal.SIGINT, lambda *_: sys.exit())
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = Node(f"_srpnmf_ready_{os.getpid()}", start_parameter_services=False)
    try:
        for name in options.node:
            _call(node, GetState, f"{name}/get_state", until=_is_active)
        if options.resume:
            from rosbag2_interfaces.srv import Resume  # only where there is a rosbag2

            _await_publisher(node, options.node[0])
            _call(node, Resume, f"{options.resume}/resume", until=lambda _: True)
    finally:
        node.destroy_node()
        rclpy.shutdown()
    if options.command:
        os.execvp(options.command[0], options.command)


def _is_active(response: GetState.Response) -> bool:
    return response.current_state.id == State.PRIMARY_STATE_ACTIVE


def _call(node: Node, kind: Any, service: str, until: Callable[[Any], bool]) -> None:
    """Call a service again and again, until it gives the answer."""
    client = node.create_client(kind, service)
    client.wait_for_service()
    answers: list[Any] = []

    def ask() -> None:
        future = client.call_async(kind.Request())
        future.add_done_callback(lambda done: answers.append(done.result()))

    ask()
    timer = node.create_timer(POLL, ask)
    while not (answers and until(answers[-1])):
        rclpy.spin_once(node)
    node.destroy_timer(timer)


def _await_publisher(node: Node, listener: str) -> None:
    """Only the listening node knows when DDS has connected it to the player."""
    counts: list[int] = []

    def on_diagnostics(message: DiagnosticArray) -> None:
        for status in message.status:
            if f"/{status.name}" == f"{listener}: audio":
                counts.extend(int(each.value) for each in status.values if each.key == "publishers")

    node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 100)
    while not (counts and counts[-1]):
        rclpy.spin_once(node)


if __name__ == "__main__":
    main()
