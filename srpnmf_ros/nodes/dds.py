"""Which Fast DDS profile a node runs under, and whether its audio can be kept on the host."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_share_directory

FOLDER = Path(__file__).parent
# What in a profile may stop processes on one host from meeting over loopback.
ROUTING = re.compile(
    r"transport|discoveryProtocol|locator|initialPeersList|easy_mode", re.IGNORECASE
)
LOOPBACK_SERVERS = re.compile(r"(;|(127\.0\.0\.1|localhost)(:\d+)?)*")
OVER_UDP = re.compile(r"((DEFAULT|UDPv4)(\?.*)?)?")


def use_profile() -> None:
    """Have Fast DDS read our profile, unless it will read the user's. Call before `rclpy.init`."""
    version = fast_dds_version()
    if version and not user_profiles():
        os.environ[f"{_names(version)[0]}_DEFAULT_PROFILES_FILE"] = str(_own_profile(version))


def fast_dds_version() -> int | None:
    """The major version that is installed, if any. Version 3 has another name and spelling."""
    try:
        manifest = Path(get_package_share_directory("rmw_fastrtps_shared_cpp"), "package.xml")
    except PackageNotFoundError:
        return None
    return 3 if ">fastdds<" in manifest.read_text() else 2


def user_profiles() -> list[Path]:
    """The profiles, other than ours, that Fast DDS reads in this environment and folder."""
    version = fast_dds_version() or 2
    names = _names(version)
    named = [os.environ.get(f"{name}_DEFAULT_PROFILES_FILE", "") for name in names]
    files = map(Path, [*named, f"DEFAULT_{names[0]}_PROFILES.xml"])
    return [file for file in files if file.is_file() and file != _own_profile(version)]


def obstacle(middleware: str) -> str:
    """What would leave this host's own subscribers without audio if it were bound to loopback."""
    if "fastrtps" not in middleware:
        return f"the middleware is {middleware}, not Fast DDS"
    for file in user_profiles():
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


def _own_profile(version: int) -> Path:
    return FOLDER / f"fastdds{version}.xml"
