"""Which Fast DDS profile a node runs under, and whether its audio can be kept on the host."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_share_directory
from rclpy.utilities import get_rmw_implementation_identifier

PROFILES = Path(__file__).with_name("profiles")
SHARE_AUDIO = re.compile(r"share_audio\W+(true|y|yes|on)\b", re.IGNORECASE)
# What in a profile may stop processes on one host from meeting over loopback.
ROUTING = re.compile(
    r"transport|discoveryProtocol|locator|initialPeersList|easy_mode", re.IGNORECASE
)
LOOPBACK_SERVERS = re.compile(r"(;|(127\.0\.0\.1|localhost)(:\d+)?)*")
OVER_UDP = re.compile(r"((DEFAULT|UDPv4)(\?.*)?)?")
NOT_CONFINED = (
    "Other hosts may be able to listen to the audio. It can't be confined to this host because {}. "
    "Restrict it yourself (see docs/network.md), or set share_audio to true to share it."
)


def use_profile() -> None:
    """Have Fast DDS read our profile, unless it will read the user's. Call before `rclpy.init`."""
    version = fast_dds_version()
    if version and not _profiles():
        kind = "shared" if _seems_shared() or _obstacle() else "confined"
        variable = f"{_names(version)[0]}_DEFAULT_PROFILES_FILE"
        os.environ[variable] = str(PROFILES / f"{kind}{version}.xml")


def fast_dds_version() -> int | None:
    """The major version that is installed, if any. Version 3 has another name and spelling."""
    try:
        manifest = Path(get_package_share_directory("rmw_fastrtps_shared_cpp"), "package.xml")
    except PackageNotFoundError:
        return None
    return 3 if ">fastdds<" in manifest.read_text() else 2


def _profiles() -> list[Path]:
    """The profiles that Fast DDS reads in this environment and folder."""
    names = _names(fast_dds_version() or 2)
    named = [os.environ.get(f"{name}_DEFAULT_PROFILES_FILE", "") for name in names]
    files = map(Path, [*named, f"DEFAULT_{names[0]}_PROFILES.xml"])
    return [file for file in files if file.is_file()]


def can_confine(warn: Callable[[str], object]) -> bool:
    """Whether this host's own subscribers would get audio that is bound to loopback."""
    if obstacle := _obstacle():
        warn(NOT_CONFINED.format(obstacle))
    return not obstacle


def loopback_environment() -> dict[str, str]:
    """Variables that keep a whole process on its host."""
    names = _names(fast_dds_version() or 2)
    return {
        "FASTRTPS_DEFAULT_PROFILES_FILE": "",
        f"{names[0]}_DEFAULT_PROFILES_FILE": str(PROFILES / "loopback.xml"),
        "SKIP_DEFAULT_XML_FILE": "1",
        # For either of these ROS would add a transport that reaches other hosts.
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_LOCALHOST_ONLY": "",
    }


def _obstacle() -> str:
    middleware = get_rmw_implementation_identifier()
    if "fastrtps" not in middleware:
        return f"the middleware is {middleware}, not Fast DDS"
    for file in _profiles():
        settings = re.sub(r"<!--.*?-->", "", file.read_text(errors="replace"), flags=re.DOTALL)
        if ROUTING.search(settings):
            return f"your Fast DDS profile {file} chooses transports or peers"
    for name, harmless in (
        ("ROS_DISCOVERY_SERVER", LOOPBACK_SERVERS),
        ("FASTDDS_BUILTIN_TRANSPORTS", OVER_UDP),
        ("FASTDDS_ENVIRONMENT_FILE", ""),
        ("ROS2_EASY_MODE", ""),
    ):
        if not re.fullmatch(harmless, os.environ.get(name, "")):
            return f"{name} is {os.environ[name]}"
    return ""


def _names(version: int) -> tuple[str, ...]:
    """How a version spells itself in variables. ROS has version 3 read the old one too."""
    return ("FASTRTPS",) if version == 2 else ("FASTDDS", "FASTRTPS")


def _seems_shared() -> bool:
    """A guess at `share_audio`, as a profile is read before any node can read a parameter.

    It only tunes the traffic. Who can hear the audio never depends on it.
    """
    files = [Path(path) for flag, path in pairwise(sys.argv) if flag == "--params-file"]
    texts = [file.read_text(errors="replace") for file in files if file.is_file()]
    return any(SHARE_AUDIO.search(text) for text in [*sys.argv, *texts])
