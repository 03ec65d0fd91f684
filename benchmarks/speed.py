"""Every speed figure, through every interface. It takes about ten minutes.

    tools/ros-env python benchmarks/speed.py [engine] [cli] [nodes] [methods]

ODAS is measured beside the engine when `odaslive` is on PATH.
"""

import os
import sys
from importlib import import_module

# Before numpy loads: the figures are for an ordinary environment.
for name in [name for name in os.environ if name.startswith(("OPENBLAS_", "OMP_", "MKL_"))]:
    del os.environ[name]

from figures import report  # noqa: E402

PARTS = {
    "engine": "Python API",
    "cli": "Command line",
    "nodes": "Nodes",
    "methods": "Published methods",
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        report(PARTS[part], import_module(part).measure())
