"""The one YAML reader, for array, parameter and truth files."""

import re
from os import PathLike
from typing import Any

import yaml

from srpnmf_ros.errors import InputError
from srpnmf_ros.values import as_path

MAX_BYTES = 4 << 20  # a truth file of ten thousand recordings is half of this
MAX_VALUES = 500_000  # keys, values and lists, with every alias written out
CHARACTERS = 20  # of text count as one more value


class _Loader(yaml.SafeLoader):
    """Reads numbers as people mean them, and won't let one key silently replace another."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._values = 0
        self._sizes: dict[yaml.Node, int] = {}  # of each node that is complete

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        is_alias, before = self.check_event(yaml.AliasEvent), self._values
        node: Any = super().compose_node(parent, index)
        if not is_alias:
            self._values += 1 + isinstance(node, yaml.ScalarNode) * len(node.value) // CHARACTERS
            self._sizes[node] = self._values - before
        elif node in self._sizes:
            self._values += self._sizes[node]
        else:
            raise InputError("has a YAML alias that contains itself. Remove it.")
        if self._values > MAX_VALUES:
            raise InputError(
                f"is too large: with its YAML aliases written out, it has over {MAX_VALUES:,} "
                "values, which is the limit. Use fewer aliases, or split it."
            )
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return node

    def construct_decimal(self, node: yaml.ScalarNode) -> int:
        return (
            int(node.value) if node.value.lstrip("+-").isdigit() else self.construct_yaml_int(node)
        )


# YAML 1.1 takes 3e-2, -.03 and 090 for text, and 045 for octal.
_INT, _FLOAT = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"
_Loader.add_constructor(_INT, _Loader.construct_decimal)
_Loader.add_implicit_resolver(_INT, re.compile(r"[-+]?[0-9]+$"), list("-+0"))
_Loader.add_implicit_resolver(
    _FLOAT, re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"), list("-+.0123456789")
)


def read_yaml(path: str | PathLike[str]) -> Any:
    """The content of a YAML file, or None if it is empty."""
    try:
        with as_path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read {path}: {getattr(error, 'strerror', error)}.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB. Is it the YAML file you meant?")
    try:
        # Text copied from a web page has no-break spaces, which YAML takes for letters.
        return yaml.load(content.replace("\xa0".encode(), b" "), _Loader)
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = " Use spaces, not tabs." if r"'\t'" in str(error.problem) else ""
        raise InputError(f"{path}{line} is not valid YAML: {error.problem}.{remedy}") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not YAML text. Save it as UTF-8.") from None
    except (ValueError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}.") from None
