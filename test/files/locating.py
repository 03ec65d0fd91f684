"""Ways to run `srpnmf locate` on the demo's array."""

import json
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from srpnmf_ros.cli import main

SRPNMF = [sys.executable, "-m", "srpnmf_ros.cli"]
DEMO = Path(sys.modules["srpnmf_ros"].__file__).parent / "evaluation/demo"
ARRAY = DEMO / "array.yaml"


def locate(source, *arguments, status=0):
    words = map(str, ["locate", "--array", ARRAY, source, *arguments])
    result = CliRunner().invoke(main, list(words), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def records(source, *arguments):
    lines = locate(source, "--format", "jsonl", *arguments).splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]


def start(source, *arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([*SRPNMF, "locate", source, "--array", ARRAY, *arguments], **streams)
