"""What a robot's ROS parameter file tells the localization node."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from srpnmf_ros.engine.settings import SETTINGS
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.node_parameters import ARRAY, check_name
from srpnmf_ros.io.yamlfile import read_yaml

NODE = "localization_node"

_NAMES = {*SETTINGS, *(each.name for each in ARRAY)}  # those that bear on the estimates
_GROUPS = {name.partition(".")[0] for name in _NAMES if "." in name}


def read_parameters(path: str | Path) -> dict[str, Any]:
    """The `array.*` parameters and the settings in a file, by dotted name.

    The file may serve other nodes too. A renamed node is known by its parameters.
    """
    sections = [(node, dict(_flat(values))) for node, values in _sections(read_yaml(path))]
    shared = {node for node, _ in sections if node.endswith("*")}
    own = {node for node, _ in sections if node.endswith(f"/{NODE}")} or {
        node
        for node, values in sections
        if node not in shared and "capture" not in node and _NAMES & set(values)
    }
    if not shared and not own:
        raise InputError(
            f"{path} has no parameters for {NODE}. Put them under `{NODE}:` or `/**:`, and in "
            "that under `ros__parameters:`."
        )

    def given_to(node: str) -> dict[str, Any]:
        given = {}
        for section, values in sections:  # later ones win, as in ROS
            if section in shared or section == node or (section in own and "*" in section):
                for name, value in values.items():
                    if name in _NAMES:
                        given[name] = value
                    elif section in own or _resembles_ours(name):
                        check_name(name)
        return given

    nodes = sorted(node for node in own if "*" not in node)
    try:
        first, *others = map(given_to, nodes or [NODE])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if any(other != first for other in others):
        raise InputError(
            f"{path} sets up {' and '.join(nodes)} differently. Give a file with one of them."
        )
    return first


def _sections(tree: Any, node: str = "") -> Iterator[tuple[str, Any]]:
    """Each node's full name and its `ros__parameters`. Namespaces may be nested."""
    for key, value in tree.items() if isinstance(tree, dict) else ():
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


def _resembles_ours(name: str) -> bool:
    """Under a wildcard, a name that looks like none of ours is another node's."""
    name = name.lower()
    return name.partition(".")[0] in _GROUPS or bool(get_close_matches(name, _NAMES, cutoff=0.8))
