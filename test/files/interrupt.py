"""`srpnmf`, signalled at a known point of its run however quick or slow the machine is."""

import os
import signal
import subprocess
import sys
from importlib import import_module
from itertools import count
from pathlib import Path

from srpnmf_ros.cli import main


def interrupt(folder, number, function, *words):
    """Signal the command's process group as it calls `function` for the second time.

    It must end quietly and leave `folder` as it was. Returns the names of its drafts until then.
    """
    before = set(folder.rglob("*"))
    command = [sys.executable, __file__, str(int(number)), function, *words]
    result = subprocess.run(
        command, cwd=folder, start_new_session=True, capture_output=True, text=True, timeout=300
    )
    assert (result.returncode, result.stderr) == (128 + number, "")
    assert set(folder.rglob("*")) == before
    return result.stdout.splitlines()


def _run(number, function, *words):
    module, name = function.rsplit(".", 1)
    original, calls = getattr(import_module(module), name), count(1)

    def signalling(*arguments):
        if next(calls) == 2:
            for draft in Path().rglob(".*/*"):
                if draft.stat().st_size:
                    print(draft.name, flush=True)
            os.killpg(0, int(number))
        return original(*arguments)

    setattr(import_module(module), name, signalling)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
    main(words)


if __name__ == "__main__":
    _run(*sys.argv[1:])
