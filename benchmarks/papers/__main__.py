"""Reproduce both papers as far as the data at hand allows, and print the tables as Markdown.

    python benchmarks/papers [SECTION ...]

It reads ../shared/data. All sections together take about seven minutes of one core.
"""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

import escolano
import srp_nmf
from figures import DATA

SECTIONS = {
    "harmonics": srp_nmf.harmonics,
    "beta": srp_nmf.beta,
    "comparison": srp_nmf.comparison,
    "escolano": escolano.experiments,
    "counting": escolano.counting,
    "dynesty": escolano.against_dynesty,
}

parser = argparse.ArgumentParser(prog="benchmarks/papers", description=__doc__.splitlines()[0])
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
chosen = parser.parse_args().sections or list(SECTIONS)
if set(chosen) - set(SECTIONS):
    parser.error(f"choose sections from {', '.join(SECTIONS)}")
if not DATA.is_dir():
    sys.exit(f"Skipped: the speech and recordings in {DATA} are not there.")
for section in chosen:
    SECTIONS[section]()
