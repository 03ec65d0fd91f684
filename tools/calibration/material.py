"""What the calibration is fitted to."""

from functools import partial
from pathlib import Path

import remixes
import scenes
from fitting import Draw

from srpnmf_ros.evaluation.truth import Recording

REAL_SETS = ("aira", "respeaker")
REMIXED = 25  # one scene in so many


def draws(data: Path) -> tuple[Draw, Draw]:
    """The varied scenes and the ordinary ones, each by seed."""
    speech = sorted((data / "speech").glob("*.flac"))
    real = [remixes.solos(data / name / "truth.yaml") for name in REAL_SETS]
    return partial(varied, speech, real), partial(scenes.draw_ordinary, speech=speech)


def varied(speech: list[Path], real: list[list[Recording]], seed: int) -> scenes.Drawn:
    return remixes.draw(seed, real) if seed % REMIXED == 3 else scenes.draw(seed, speech)
