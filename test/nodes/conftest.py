import shutil

import pytest
from foreign_messages import ForeignMessages


@pytest.fixture(scope="session")
def foreign(pytestconfig):
    """Other packages' messages: audio drivers' and TF's."""
    pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")
    if not shutil.which("colcon"):
        pytest.skip("needs colcon")
    return ForeignMessages(pytestconfig.cache.mkdir("messages"))
