"""The ten methods, each by how it differs from the others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from srpnmf_ros.acoustics.spectra import Spectra
from srpnmf_ros.published import bss_locate, srp
from srpnmf_ros.published.clip import GRID_STEP, Arc, Clip, ClipFraming
from srpnmf_ros.published.counting import BackgroundMixture, Doubles, EscolanoMixture
from srpnmf_ros.published.result import Answer, Profile, fitted, highest_peaks


@dataclass(frozen=True)
class Request:
    """What the user knows of a clip, and wants changed."""

    sources: int | None
    max_sources: int
    clean: Sequence[Spectra]  # [bin, frame] of each talker alone
    nmf: Mapping[str, Any]  # atoms, beta and iterations, where they are not the paper's
    subsample: bool


@dataclass(frozen=True)
class Method:
    """How a method finds talkers, and what it needs."""

    find: Callable[[Clip, Request], Answer]
    counts: bool = True  # it can do without being told the count
    supervised: bool = False  # it needs each talker's clean audio
    subsamples: bool = False  # its histogram can be subsampled
    framing: ClipFraming = ClipFraming()  # noqa: RUF009 (it is frozen)
    step: float = GRID_STEP


def _by_votes(vote: Callable[[Clip], srp.Histogram], clip: Clip, request: Request) -> Answer:
    """The histogram's highest peaks or, with no count given, its Laplacians."""
    thinned = srp.subsampled if request.subsample else np.asarray
    votes = thinned(vote(clip))
    if request.sources is not None or not votes.any():
        peaks = highest_peaks(clip.azimuths, votes, request.sources or 0)
        return Answer(peaks, Profile(clip.azimuths, votes, "votes"))
    diffuse, hiss = (thinned(vote(clip.noise(diffuse=share))) for share in (0.99, 0.0))
    mixture = BackgroundMixture(Arc.of(clip.array), clip.azimuths, votes, diffuse, hiss)
    return fitted(mixture, range(request.max_sources + 1))


def _voting(vote: Callable[[Clip], srp.Histogram]) -> Method:
    return Method(partial(_by_votes, vote), subsamples=True)


def _pooling(spectrum: Callable[[Clip], Doubles], pool: Callable[..., Any]) -> Method:
    def find(clip: Clip, request: Request) -> Answer:
        pooled = pool(spectrum(clip), axis=0)
        peaks = highest_peaks(clip.azimuths, pooled, request.sources or 0)
        return Answer(peaks, Profile(clip.azimuths, pooled, "angular spectrum"))

    return Method(find, counts=False)


def _srp_nmf(clip: Clip, request: Request) -> Answer:
    return _by_votes(partial(srp.srp_nmf, **request.nmf), clip, request)


def _snmf_srp(clip: Clip, request: Request) -> Answer:
    histograms = srp.snmf_srp(clip, request.clean, **request.nmf)
    peaks = [peak for votes in histograms for peak in highest_peaks(clip.azimuths, votes, 1)]
    return Answer(peaks, Profile(clip.azimuths, np.sum(histograms, axis=0), "votes"))


def _gcc_bayes(clip: Clip, request: Request) -> Answer:
    votes = srp.bb_srp(clip)  # the pairs' summed GCC-PHAT is SRP-PHAT less a constant
    if not votes.any():
        return Answer([], Profile(clip.azimuths, votes, "votes"))
    counts = range(1, request.max_sources + 1) if request.sources is None else [request.sources]
    return fitted(EscolanoMixture(Arc.of(clip.array), clip.azimuths, votes), counts)


METHODS = {
    "srp-nmf": Method(_srp_nmf, subsamples=True),
    "bb-srp": _voting(srp.bb_srp),
    "nb-srp": _voting(srp.nb_srp),
    "bark-srp": _voting(srp.bark_srp),
    "mvdrw-sum": _pooling(bss_locate.mvdrw, np.sum),
    "mvdrw-max": _pooling(bss_locate.mvdrw, np.max),
    "gcc-nonlin-sum": _pooling(bss_locate.gcc_nonlin, np.sum),
    "gcc-nonlin-max": _pooling(bss_locate.gcc_nonlin, np.max),
    "snmf-srp": Method(_snmf_srp, supervised=True),
    "gcc-bayes": Method(
        _gcc_bayes,
        framing=ClipFraming(duration=0.025, hann_power=1.0),
        step=np.radians(0.5),  # far finer than the histogram's bins
    ),
}
