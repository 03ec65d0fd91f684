"""Fixtures for every test. Those that need ROS are in ros_harness.py."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("repeatable")

# Test traffic stays on this machine, apart from any robot's and from other test runs'.
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of recordings with truth, which lies beside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the recordings in ../shared/data")
    return folder


@pytest.fixture
def ros(tmp_path):
    """A `ros_harness.Harness`: starts nodes as real processes and talks to them over DDS."""
    pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")
    from ros_harness import Harness

    with Harness(tmp_path) as harness:
        yield harness
