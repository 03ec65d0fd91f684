"""What tells a source's vote from a stray one, and a voice's from a thing's.

To add a cue, add a line to one of these tables and run `make model`.
"""

from typing import NamedTuple

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.frontend.salience import Salience
from srpnmf_ros.engine.frontend.speech import Speech
from srpnmf_ros.engine.network import Cues


class Spectrum(NamedTuple):
    """The latest periods' sound, whatever its direction."""

    salience: Salience
    speech: Speech
    octaves: Floats  # [group], above 2 kHz


class Top(NamedTuple):
    """The top of each vote's steered response. Each is [vote] unless it says otherwise."""

    fresh_bins: Floats  # that the vote's atom holds
    coherence: Floats  # the top's height, from 0 to 1
    sharpness: Floats  # its curvature
    height: Floats  # the sine of its elevation
    nearby_bins: Floats  # the fresh bins of all votes at about the same time
    company: Floats  # [vote, other]: the other's share of those
    at_others: Floats  # [vote, other]: its response in the other's direction, over its own top


class Cells(NamedTuple):
    """The grid's directions, as the array's shape sees them."""

    array: MicArray
    one_sided: bool
    directions: Floats  # [xyz, cell]
    breadths: Floats  # [cell]: the microphones' spread across each direction, in metres


# Each is [frame, group]. A vote gets the mean over its atom's fresh bins.
OF_BINS: Cues[Spectrum] = {
    "speech": lambda heard: heard.speech.shares,  # the share of the sound that is speech
    "purity": lambda heard: heard.salience.purity,  # how wholly fresh the bins are
    "pitch": lambda heard: heard.octaves,  # where in the spectrum the atom lies
    "group_floor": lambda heard: heard.salience.groups.floor,  # the noise floor under its groups
    "group_tail": lambda heard: heard.salience.groups.tail,  # the echoes under them
    "group_level": lambda heard: heard.salience.groups.level,  # the last syllables' loudness
}

# Each is [frame].
OF_FRAMES: Cues[Spectrum] = {
    "frame_floor": lambda heard: heard.salience.frames.floor,  # the same three for whole frames
    "frame_tail": lambda heard: heard.salience.frames.tail,
    "frame_level": lambda heard: heard.salience.frames.level,
    "speech_now": lambda heard: heard.speech.now,  # log odds that anyone is speaking
    "speech_lately": lambda heard: heard.speech.lately,  # or has just been
}

OF_TOPS: Cues[Top] = {
    "size": lambda top: np.log(top.fresh_bins),
    "nearby_size": lambda top: np.log(top.nearby_bins),
    "sharpness": lambda top: np.log(top.sharpness + 1e-3),
    "coherence": lambda top: top.coherence,
    "incoherence": lambda top: np.log(np.maximum(1.02 - top.coherence, 0.01)),  # tells 0.9 from 1
    "steepness": lambda top: np.abs(top.height),
    # How well its company would do in its direction, and it in theirs.
    "agreement": lambda top: np.einsum("vo,ov->v", top.company, top.at_others),
    "elsewhere": lambda top: np.einsum("vo,vo->v", top.company, top.at_others),
    "company_coherence": lambda top: top.company.dot(top.coherence),
}

# Each is [cell], or one number. A vote gets those of its best cell.
OF_CELLS: Cues[Cells] = {
    "resolution": lambda cells: np.log(cells.breadths / cells.array.aperture + 0.03),  # in azimuth
    "overshoot": lambda cells: np.linalg.norm(cells.directions, axis=0),  # over 1 past the horizon
    "fewness": lambda cells: 1 / len(cells.array),
    "aperture": lambda cells: np.log(cells.array.aperture / 0.1),
    "one_sided": lambda cells: cells.one_sided,
    "solid": lambda cells: cells.array.body is not None,
}

NAMES = [*OF_BINS, *OF_FRAMES, *OF_TOPS, *OF_CELLS]
