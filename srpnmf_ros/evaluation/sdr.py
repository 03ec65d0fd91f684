"""How clean a separated voice is: its signal-to-distortion ratio."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.signal import correlate

START = 3.0  # s that a separator has to settle
FILTER = 0.064  # s of colouring, delay and early echoes that count as the voice itself
LIMIT = 1e-6  # holds the ratio within ±60 dB, so that a mean over talkers stays a number
RIDGE = 1e-9  # keeps the fit steady in bands where the voice has nothing


def best_sdr(
    outputs: Iterable[NDArray[np.floating]], clean: NDArray[np.floating], rate: int
) -> float:
    """In dB, the power of the best output that a short filter of `clean` explains, over the rest.

    All are mono and start together. It is NaN if the talker is silent from `START` on, and -60 if
    no output has anything of them.
    """
    first, taps = round(START * rate), round(FILTER * rate)
    if not clean[first:].any():
        return math.nan
    voice = clean[first - taps + 1 :].astype(float)  # with what the filter reaches back to
    factor = cho_factor(_products(voice, taps))
    share = 0.0
    for output in outputs:
        heard = np.zeros(len(clean) - first)
        heard[: len(output[first:])] = output[first : len(clean)]
        if heard.any():
            cross = correlate(voice, heard, "valid", "fft")
            share = max(share, cross @ cho_solve(factor, cross) / (heard @ heard))
    share = min(max(share, LIMIT), 1 - LIMIT)
    return 10 * math.log10(share / (1 - share))


def _products(voice: NDArray[np.floating], taps: int) -> NDArray[np.float64]:
    """The upper triangle of inner products among `taps` windows on `voice`, a sample apart."""
    length = len(voice) - taps + 1
    leaving, entering = voice[: taps - 1], voice[length:]
    products = np.zeros((taps, taps))
    products[0] = correlate(voice, voice[:length], "valid", "fft")
    for n in range(taps - 1):
        change = entering[n] * entering[n:] - leaving[n] * leaving[n:]
        products[n + 1, n + 1 :] = products[n, n:-1] + change
    return products + RIDGE * products.diagonal().max() * np.eye(taps)
