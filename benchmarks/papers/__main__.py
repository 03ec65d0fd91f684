"""Reproduce both papers as far as the data at hand allows, and print the tables as Markdown.

    python benchmarks/papers [SECTION ...]

It reads ../shared/data. All sections together take about seven minutes of one core.
"""

import argparse
import sys

import letter
import srp_nmf
from common import DATA

SECTIONS = {
    "harmonics": srp_nmf.harmonics,
    "beta": srp_nmf.beta,
    "comparison": srp_nmf.comparison,
    "speed": srp_nmf.speed,
    "letter": letter.experiments,
    "counting": letter.counting,
    "dynesty": letter.against_dynesty,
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
