"""What a robot's ROS parameter file tells one of our nodes."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from srpnmf_ros.engine.settings import SETTINGS
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.node_parameters import ARRAY, check_name, resembles_ours
from srpnmf_ros.io.yamlfile import read_yaml

NODES = ("localization_node", "capture_node")


def read_sections(path: str | Path) -> list[tuple[str, dict[str, Any]]]:
    """Each node or wildcard in a file, with its parameters by dotted name."""
    tree = read_yaml(path)
    try:
        return [(name, dict(_flat(values))) for name, values in _sections(tree)]
    except RecursionError:
        raise InputError(f"{path} has a YAML alias that contains itself. Remove it.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_parameters(
    path: str | Path, node: str = NODES[0], namespace: str | None = None
) -> dict[str, Any]:
    """A node's parameters by dotted name, from a file that may serve other nodes too.

    With no `namespace`, any will do as long as the file leaves no doubt.
    """
    sections = read_sections(path)
    shared = {name for name, _ in sections if name.endswith("*")}
    named = {name for name, _ in sections if name.rpartition("/")[2] in NODES}
    own = {name for name in named if name.endswith(node)}
    if not own and node == NODES[0]:  # renamed, and known by its parameters
        telling = {*SETTINGS, *(each.name for each in ARRAY)}
        own = {name for name, values in sections if telling & set(values)} - shared - named
    if not shared | named | own:
        raise InputError(
            f"{path} has no parameters for {node}. Put them under `{node}:` or `/**:`, and in "
            "that under `ros__parameters:`."
        )

    def given_to(instance: str) -> dict[str, Any]:
        given = {}
        for name, values in sections:  # later ones win, as in ROS
            if name in shared or name == instance or (name in own and "*" in name):
                for key, value in values.items():
                    if name in own or resembles_ours(key):
                        check_name(key)
                        given[key] = value
        return given

    instances = sorted(name for name in own if "*" not in name)
    if (
        namespace is not None
        and (exact := f"/{namespace.strip('/')}/{node}".replace("//", "/")) in own
    ):
        instances = [exact]
    try:
        first, *others = map(given_to, instances or [node])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if any(other != first for other in others):
        raise InputError(
            f"{path} sets up {' and '.join(instances)} differently. Give a file with one of them."
        )
    return first


def _sections(tree: Any, node: str = "") -> Iterator[tuple[str, Any]]:
    """Each node's full name and its `ros__parameters`. Namespaces may be nested."""
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if not isinstance(value, dict | None):
            raise InputError(
                f"`{key}: {value}` is out of place. Parameters go under a node's name, and in "
                "that under `ros__parameters:`; check the indentation."
            )
        if key == "ros__parameters":
            yield node or "/**", value or {}
        else:
            yield from _sections(value, f"{node}/{str(key).strip('/')}")


def _flat(tree: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(tree, dict):
        yield name, tree
        return
    for key, value in tree.items():
        yield from _flat(value, f"{name}.{key}" if name else str(key))
