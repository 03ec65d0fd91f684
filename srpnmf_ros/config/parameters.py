"""What a robot's ROS parameter file tells one of our nodes."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from srpnmf_ros.config.node_parameters import (
    ARRAY,
    NODES,
    is_for_other_node,
    is_known,
    is_left_empty,
    resembles_ours,
)
from srpnmf_ros.config.settings import SETTINGS
from srpnmf_ros.config.yamlfile import read_yaml
from srpnmf_ros.errors import InputError, found_in, unknown

MAX_PARAMETERS = 10_000  # in a file; all of Nav2's are under a thousand

Sections = list[tuple[str, dict[str, Any]]]


def _read_sections(path: str | Path) -> Sections:
    """Each node or wildcard in a file, with its parameters by dotted name."""
    tree = read_yaml(path)
    with found_in(path):
        parameters = (each for _, values in _sections(tree) for each in _flat(values))
        if next(islice(parameters, MAX_PARAMETERS, None), None):
            raise InputError(
                f"With its YAML aliases written out, it has over {MAX_PARAMETERS:,} parameters, "
                "which is the limit. Give our nodes a file of their own."
            )
        return [(name, dict(_flat(values))) for name, values in _sections(tree)]


def read_parameters(
    path: str | Path, node: str = "localization_node", namespace: str | None = None
) -> dict[str, Any]:
    """A node's parameters by dotted name, from a file that may serve other nodes too.

    With no `namespace`, any will do as long as the file leaves no doubt.
    """
    sections = _read_sections(path)
    with found_in(path):
        _check_placing(sections)
        own = _own_sections(sections, node, may_be_renamed=namespace is None)
        if namespace is None:
            # Wildcards alone, such as /left/**, stand for the node in their namespace.
            wild = [name for name, _ in sections if name in own or name.endswith("*")]
            spaces = {name.rpartition("/")[0].replace("/**", "") for name in wild} - {""}
            named = sorted(name for name in own if "*" not in name)
            instances = named or [f"{space}/{node}" for space in sorted(spaces) or [""]]
        else:
            instances = [f"/{namespace.strip('/')}/{node}".replace("//", "/")]
        first, *others = (_given_to(instance, sections, own) for instance in instances)
    if any(other != first for other in others):
        raise InputError(
            f"{path} sets up {' and '.join(instances)} differently. Give a file with one of them."
        )
    return first


def _check_placing(sections: Sections) -> None:
    """Refuse one node's parameter in another's section, where it would have no effect."""
    for name, values in sections:
        node = name.rpartition("/")[2]
        for key in values if node in NODES else ():
            if is_for_other_node(key, node):
                other = next(each for each in NODES if key in NODES[each])
                raise InputError(
                    f"`{key}` has no effect under `{node}:`. Move it under `{other}:` or `/**:`."
                )


def _own_sections(sections: Sections, node: str, may_be_renamed: bool) -> set[str]:
    """The sections that are meant for this node alone."""
    ours = {name for name, _ in sections if name.rpartition("/")[2] in (*NODES, "*", "**")}
    own = {name for name in ours if name.endswith(node)}
    if not own and may_be_renamed:  # it is then known by its parameters
        telling = {*SETTINGS, *(each.name for each in ARRAY)}
        own = {name for name, values in sections if telling & set(values)} - ours
    for name, values in sections:
        last = name.rpartition("/")[2]
        is_near = get_close_matches(last, NODES, cutoff=0.85) and not last.endswith(tuple(NODES))
        if name not in own and is_near and any(map(resembles_ours, values)):
            raise unknown("node", last, NODES)
    if not ours | own:
        raise InputError(
            f"There are no parameters for {node}. Put them under `{node}:` or `/**:`, and in "
            "that under `ros__parameters:`."
        )
    return own


def _given_to(instance: str, sections: Sections, own: set[str]) -> dict[str, Any]:
    """The parameters of the node with this full name. Later sections win, as in ROS."""
    given = {}
    for name, values in sections:
        pattern = re.escape(name).replace(r"/\*\*", "(/[^/]+)*").replace(r"\*", "[^/]+")
        # A bare node name serves any namespace.
        if re.fullmatch(pattern, instance) or name == instance[instance.rindex("/") :]:
            for key, value in values.items():
                if is_known(key, shared=name not in own):
                    given[key] = value
                else:
                    _warn_once(f"Ignoring the unknown parameter {key!r} under `{name}:`.")
    return given


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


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
        if not is_left_empty(name, tree):
            yield name, tree
        return
    for key, value in tree.items():
        yield from _flat(value, f"{name}.{key}" if name else str(key))
