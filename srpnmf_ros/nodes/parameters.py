"""Declares a node's ROS parameters from their definitions."""

from __future__ import annotations

from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from srpnmf_ros.config.node_parameters import NODES, is_for_other_node, is_known
from srpnmf_ros.config.settings import Setting
from srpnmf_ros.nodes.rclpy_private import given_parameters


def declare_all(node: Node, kind: str) -> dict[str, Any]:
    """The checked values of a node of this kind, such as "capture_node". Raises InputError."""
    given = given_parameters(node)
    for name in given:
        if not is_known(name, shared=True):
            node.get_logger().warning(f"Ignoring the unknown parameter {name!r}.")
        elif is_for_other_node(name, kind):  # no fault, if it came from a section for all
            node.get_logger().info(f"Ignoring {name!r}, which only another of our nodes takes.")
    return {name: _declare(node, each, given.get(name)) for name, each in NODES[kind].items()}


def _declare(node: Node, definition: Setting, given: object) -> Any:
    # ROS reads an empty list as no value.
    value = definition.default if given is None else definition.parse(given)
    # Declaring an empty list would type it as bytes, so the value is set in a second step.
    node.declare_parameter(
        definition.name, None, ParameterDescriptor(dynamic_typing=True), ignore_override=True
    )
    kind = Parameter.Type.DOUBLE_ARRAY if value == () else None
    node.set_parameters([Parameter(definition.name, kind, value)])
    node.set_descriptor(definition.name, _descriptor(definition))
    return value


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
