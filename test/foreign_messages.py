"""Builds stand-ins for other packages' messages, which ROS's wheels lack."""

import ctypes
import fcntl
import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec

DEFINITIONS = {
    "AudioFrame": "std_msgs/Header header\nstring format\nuint32 channel_count\n"
    "uint32 sampling_frequency\nuint32 frame_sample_count\nuint8[] data",
    "AudioData": "uint8[] data",
    "AudioDataStamped": "std_msgs/Header header\nAudioData audio",
    "AudioInfo": "uint8 channels\nuint32 sample_rate\nstring sample_format\n"
    "uint32 bitrate\nstring coding_format",
    "Samples": "float32[] float32_data\nint16[] int16_data",
    "Format": "int32 format\nint32 channels\nint32 rate\nint32 chunk",
    "Audio": "Samples audio_data\nFormat info",
    "AudioStamped": "std_msgs/Header header\nAudio audio",
    "IdsList": "std_msgs/Header header\nstring[] ids",
    "TFMessage": "geometry_msgs/TransformStamped[] transforms",
}
FILES = {f"msg/{name}.msg": text for name, text in DEFINITIONS.items()} | {
    "package.xml": """<package format="3"><name>driver_msgs</name><version>0.0.0</version>
        <description>Test</description><license>Apache-2.0</license>
        <maintainer email="test@example.org">Test</maintainer><depend>geometry_msgs</depend>
        <member_of_group>rosidl_interface_packages</member_of_group>
        <export><build_type>ament_cmake</build_type></export></package>""",
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
        project(driver_msgs)
        find_package(ament_cmake REQUIRED)
        find_package(rosidl_default_generators REQUIRED)
        find_package(geometry_msgs REQUIRED)
        file(GLOB messages RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*)
        rosidl_generate_interfaces(driver_msgs ${messages} DEPENDENCIES geometry_msgs std_msgs)
        ament_package()""",
}


class ForeignMessages:
    """The package `driver_msgs`, built once under `cache`. It stands in for a missing tf2_msgs.

    `classes` is its module, `tf_message` the class for /tf, and `env` lets a node find both.
    """

    def __init__(self, cache):
        workspace = cache / hashlib.sha256(repr((FILES, sys.prefix)).encode()).hexdigest()[:12]
        libraries = workspace / "install" / "lib"
        workspace.mkdir(parents=True, exist_ok=True)
        with (workspace / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # the tests run in several processes
            if not (workspace / "built").exists():
                _build(workspace)
        packages = next(workspace.glob("install/**/*-packages"))
        paths = {"PYTHONPATH": packages, "LD_LIBRARY_PATH": libraries}
        self.env = {name: f"{path}:{os.environ[name]}" for name, path in paths.items()}

        # A running process can't extend its library path. Each round loads what it can by then.
        files = list(libraries.glob("*.so"))
        for file in files * len(files):
            with suppress(OSError):
                ctypes.CDLL(str(file))
        sys.path.append(str(packages))
        self.classes = import_module("driver_msgs.msg")
        self.tf_message = import_module("tf2_msgs.msg").TFMessage


def _build(workspace):
    (workspace / "src" / "msg").mkdir(parents=True, exist_ok=True)
    for name, text in FILES.items():
        (workspace / "src" / name).write_text(text + "\n")
    command = ["colcon", "build", "--merge-install"]
    subprocess.run(command, cwd=workspace, check=True, stdout=subprocess.DEVNULL)
    if not find_spec("tf2_msgs"):
        stand_in = next(workspace.glob("install/**/*-packages")) / "tf2_msgs"
        stand_in.mkdir(exist_ok=True)
        (stand_in / "msg.py").write_text("from driver_msgs.msg import TFMessage\n")
    (workspace / "built").touch()
