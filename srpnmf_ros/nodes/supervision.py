"""Looks after a launch file's processes without disturbing a launch that includes it.

Nothing here shuts a launch down. We stop only our own processes, and a launch that has no others
then ends by itself.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable
from tempfile import TemporaryDirectory
from typing import Any

from launch import Action, Event, EventHandler, LaunchContext
from launch.actions import (
    EmitEvent,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
    TimerAction,
)
from launch.event_handlers import OnProcessExit, OnShutdown
from launch.events.process import ShutdownProcess
from launch.logging import get_logger
from launch_ros.actions import Node

from srpnmf_ros.nodes import MUTE_VARIABLE, REFUSED

LOGGER = "srpnmf_ros"
RESPAWN_DELAY = 1.0  # s
MAX_ERRORS, ERROR_SPAN = 4, 30.0  # a node that ends with so many errors in so many s is given up
DRAIN = 3.0  # s for the nodes to finish after a player has


class RespawningNode(Node):
    """A node that comes back after a crash. When it ends on purpose, so do our other processes."""

    def __init__(self, **options: Any) -> None:
        self._folder = TemporaryDirectory(prefix="srpnmf-")  # it goes when the launch does
        variables = {MUTE_VARIABLE: f"{self._folder.name}/deactivated"}
        super().__init__(
            respawn=True, respawn_delay=RESPAWN_DELAY, additional_env=variables, **options
        )


class BagPlayer(ExecuteProcess):
    """A process that our others outlive by `DRAIN`."""


def supervised(actions: Iterable[Action]) -> list[Action]:
    """The actions, after a handler for the ends of their processes."""
    actions = list(actions)
    stop = EmitEvent(event=ShutdownProcess(process_matcher=lambda action: action in actions))
    errors: dict[Action, list[float]] = defaultdict(list)
    is_stopping = False

    def is_hopeless(node: Action) -> bool:
        now = time.monotonic()
        errors[node] = [*(when for when in errors[node] if now - when < ERROR_SPAN), now]
        return len(errors[node]) >= MAX_ERRORS

    def on_exit(event: Any, context: LaunchContext) -> list[Action]:
        nonlocal is_stopping
        process, status = event.action, event.returncode  # negative for a signal
        if is_stopping or context.is_shutdown:
            return []
        if isinstance(process, RespawningNode):
            is_stopping = status in (0, REFUSED) or (status > 0 and is_hopeless(process))
        else:
            is_stopping = isinstance(process, BagPlayer)
        if not is_stopping:
            return []
        if status:
            return [stop, *failure(f"{event.process_name} can't run; its own log says why.")]
        if isinstance(process, BagPlayer):
            return [TimerAction(period=DRAIN, actions=[stop])]
        return [stop]

    handler = OnProcessExit(target_action=lambda action: action in actions, on_exit=on_exit)
    return [RegisterEventHandler(handler), *actions]


def failure(message: str) -> list[Action]:
    """Log an error, and give the launch a failing status if it ends for want of anything to run."""
    get_logger(LOGGER).error(message)
    failed = Event()

    def on_shutdown(event: Any, _: LaunchContext) -> list[Action]:
        # Only an exception sets the status. Raised here, it would skip the other handlers.
        return [EmitEvent(event=failed)] if event.reason == "idle" else []

    def fail(_: LaunchContext) -> None:
        raise RuntimeError(f"{LOGGER} has stopped because of the error above.")

    on_failed = EventHandler(
        matcher=lambda event: event is failed, entities=OpaqueFunction(function=fail)
    )
    return [
        RegisterEventHandler(OnShutdown(on_shutdown=on_shutdown)),
        RegisterEventHandler(on_failed),
    ]
