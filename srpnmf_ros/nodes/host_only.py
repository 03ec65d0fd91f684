"""Publishers of audio that only processes on the same host can hear.

DDS gives a topic to whoever asks, and ROS's discovery range doesn't stop a host that names this one
as a peer. So audio goes out through a second participant, whose sockets the kernel holds to the
loopback interface. A profile can't do that, since it would hold the whole process.
"""

from __future__ import annotations

import os
import socket
from contextlib import suppress
from pathlib import Path

from rclpy.context import Context
from rclpy.node import Node
from rclpy.publisher import Publisher

from srpnmf_ros.nodes import dds


class AudioOutlet:
    """Where a node's audio leaves it. Make it before any thread that opens sockets."""

    def __init__(self, node: Node, share: bool) -> None:
        self._owner = self._node = node
        if not share and dds.can_confine(node.get_logger().warning):
            self._confine()
        self.reach = "the network" if self._node is node else "this host"

    def adopt(self, publisher: Publisher) -> Publisher:
        """Replace one of the node's publishers with one of the same topic, type and QoS."""
        if self._node is self._owner:
            return publisher
        kind, topic, qos = publisher.msg_type, publisher.topic_name, publisher.qos_profile
        self._owner.destroy_publisher(publisher)
        return self._node.create_publisher(kind, topic, qos)

    def remove(self, publisher: Publisher) -> None:
        """Destroy a publisher that `adopt` gave."""
        self._node.destroy_publisher(publisher)

    def close(self) -> None:
        """Leave the graph, so that subscribers needn't wait to see that we have gone."""
        if self._node is not self._owner:
            self._node.destroy_node()
            self._node.context.shutdown()
            self._node = self._owner

    def _confine(self) -> None:
        before = _sockets()
        context = Context()
        context.init(domain_id=self._owner.context.get_domain_id(), initialize_logging=False)
        self._node = Node(
            f"_{self._owner.get_name()}_audio",  # hidden, by its underscore
            namespace=self._owner.get_namespace(),
            context=context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        try:
            for _, descriptor in _sockets() - before:
                with socket.socket(fileno=os.dup(descriptor)) as each:
                    each.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        except PermissionError:
            self.close()
            reason = "Linux before 5.7 lets only root bind a socket to an interface"
            self._owner.get_logger().warning(dds.NOT_CONFINED.format(reason))


def _sockets() -> set[tuple[str, int]]:
    """This process's sockets, each by the kernel's name for it and its file descriptor."""
    targets = set()
    for link in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):  # closed meanwhile, as the listing's own is
            targets.add((str(link.readlink()), int(link.name)))
    return {each for each in targets if each[0].startswith("socket:")}
