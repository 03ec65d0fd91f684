"""Installed by pip, outside the checkout and with no ROS."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGING = ("LICENSE", "MANIFEST.in", "package.xml", "pyproject.toml", "setup.py")

pytestmark = pytest.mark.skipif(
    not os.environ.get("TEST_PIP_INSTALL"), reason="downloads packages: `make test` runs it"
)


def run(*command, cwd):
    hidden = ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.check_output([str(word) for word in command], cwd=cwd, env=env, text=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a git repository, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in PACKAGING:
        shutil.copy(ROOT / name, folder)
    for name in ("msg", "srpnmf_ros"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=ignore)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", repository, cwd=folder)
    return next(folder.glob("*.whl"))


def test_wheel_holds_every_file_of_the_package(wheel):
    sources = {
        str(Path(folder, name).relative_to(ROOT))
        for folder, _, names in os.walk(ROOT / "srpnmf_ros", followlinks=True)
        for name in names
        if "__pycache__" not in folder
    }
    with zipfile.ZipFile(wheel) as archive:
        assert sources - set(archive.namelist()) == set()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_locate_works(source, wheel, repository, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    requirement = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    pip = (sys.executable, "-m", "pip", "--python", "venv/bin/python")
    run(*pip, "install", "--no-compile", requirement, cwd=tmp_path)

    shutil.copy(ROOT / "srpnmf_ros/evaluation/demo/demo.flac", tmp_path)
    locate = ("venv/bin/srpnmf", "locate", "--array", "respeaker_usb_v2")
    lines = run(*locate, "demo.flac", "--format", "jsonl", cwd=tmp_path).splitlines()
    assert [json.loads(lines[tick])["count"] for tick in (5, 35, 75)] == [0, 1, 2]
    run(*locate, "demo.flac", "--format", "bag", "--output", "results", cwd=tmp_path)
    assert (tmp_path / "results" / "metadata.yaml").is_file()
