"""All that the nodes use of rclpy beyond its public interface. It is alike from Humble on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.callback_groups import CallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rosgraph_msgs.msg import Clock


def given_parameters(node: Node) -> dict[str, Any]:
    """The values that the node was started with, declared or not."""
    return {name: each.value for name, each in node._parameter_overrides.items()}


def waiting(subscription: Any) -> Iterator[Any]:
    """Take the messages that have arrived, as the executor would."""
    handle = subscription.handle
    # The bound ends the loop under a publisher that is quicker than we are.
    for _ in range(max(subscription.qos_profile.depth, 1)):
        taken = handle.take_message(subscription.msg_type, subscription.raw)
        if taken is None:
            return
        yield taken[0]


class Doorbell:
    """Waits on one subscription. An executor builds its whole wait anew for each message."""

    def __init__(self, node: Node, subscription: Any) -> None:
        self._handle = subscription.handle
        self._wait_set = rclpy_implementation.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)

    def wait(self, seconds: float) -> None:
        """Return when there is a message to take, or the time is up."""
        self._wait_set.clear_entities()
        self._wait_set.add_subscription(self._handle)
        self._wait_set.wait(round(seconds * 1e9))


def regroup_clock(node: Node, group: CallbackGroup) -> None:
    """Move the subscription that `use_sim_time` has made, if any, to another callback group."""
    for subscription in node.subscriptions:
        if subscription.msg_type is Clock:
            subscription.callback_group = group


def update_clock(node: Node) -> None:
    """Set simulated time from the latest message on /clock."""
    for subscription in node.subscriptions:
        if subscription.msg_type is Clock:
            for message in waiting(subscription):
                subscription.callback(message)


def survive_impossible_transitions(node: Node) -> None:
    """Answer no to one such as activating an active node, which in rclpy ends the process."""
    (service,) = (each for each in node.services if each.srv_type is ChangeState)
    change_state = service.callback

    def answer(request: Any, response: Any) -> Any:
        try:
            return change_state(request, response)
        except rclpy_implementation.RCLError:
            node.get_logger().warning(
                "Refused a transition that the present state doesn't have. If a lifecycle manager "
                "drives this node, set autostart to false."
            )
            return ChangeState.Response(success=False)

    service.callback = answer
