"""The experiments of the SRP-NMF paper."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from common import REAL_SETS, Case, degrees, level_scene, line, recorded, simulated
from figures import table

from srpnmf_ros import MicArray
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.frontend.nmf import factorize, update_activations, update_atoms
from srpnmf_ros.evaluation.scene import Scene
from srpnmf_ros.evaluation.scoring import score_clip, total
from srpnmf_ros.published import METHODS, srp
from srpnmf_ros.published.clip import GRID_STEP, Clip, ClipFraming
from srpnmf_ros.published.result import highest_peaks, sources_at

SCENES = 12  # for each simulated set-up
SQUARE = MicArray([[0.032, 0, 0], [0, 0.032, 0], [-0.032, 0, 0], [0, -0.032, 0]])
BETAS = (0, 10, 30, 60, 80)
TABLE_1 = {
    15: (0.72, 0.83, 0.85, 0.88, 0.95),
    35: (0.78, 0.93, 0.96, 0.98, 0.99),
    55: (0.85, 0.99, 1.00, 0.99, 0.98),
}
CELL = "{clip_f:.2f} / {clip_mae_deg:.1f} / {clip_mae_fine_deg:.1f}"
UNSUPERVISED = [name for name in METHODS if name not in ("snmf-srp", "gcc-bayes")]


def sisec(spacing: float, seed: int) -> Scene:
    """Section 6.3.1, with the angles of its first development set."""
    azimuths = [(50, 80, 105), (40, 80, 105, 135)][seed % 2]
    distances = np.random.default_rng(seed).choice([0.8, 1.2], len(azimuths))
    places = zip(azimuths, distances, strict=True)
    room = {"room": (4.45, 3.55, 2.5), "place": (2.1, 1.5, 1.4), "snr_db": 40, "duration": 10}
    return level_scene(line(2, spacing), places, seed, t60=(0.13, 0.25)[seed // 2 % 2], **room)


def locata(microphones: int, spacing: float, seed: int) -> Scene:
    """Section 6.3.2, which gives no positions."""
    azimuths = np.random.default_rng(seed).choice(np.arange(30, 151, 20), 1 + seed % 4, False)
    room = {"room": (7.1, 9.8, 3.0), "place": (3.3, 3.5, 1.4), "snr_db": 30, "duration": 5}
    places = [(azimuth, 2) for azimuth in azimuths]
    return level_scene(line(microphones, spacing), places, seed, t60=0.55, **room)


def measured_room(array: MicArray, t60: float, seed: int) -> Scene:
    """Sections 6.3.3 and 6.3.4, which give no room size."""
    azimuths = np.random.default_rng(seed).choice(np.arange(15, 166, 15), 3, replace=False)
    room = {"room": (6.0, 6.0, 2.4), "place": (2.9, 2.2, 1.3), "snr_db": 40, "duration": 5}
    return level_scene(array, [(azimuth, 2) for azimuth in azimuths], seed, t60=t60, **room)


TRIANGLE = MicArray([[0, 0, 0], [0.043, 0, 0], [0.022, -0.037, 0]])
SETUPS: dict[str, Callable[[int], Scene]] = {
    "SiSEC1": partial(sisec, 0.05),
    "SiSEC2": partial(sisec, 1.0),
    "LOCATA1": partial(locata, 3, 0.04),
    "LOCATA2": partial(locata, 3, 0.08),
    "LOCATA3": partial(locata, 3, 0.16),
    "LOCATA4": partial(locata, 5, 0.04),
    "AACHEN": partial(measured_room, line(8, 0.08), 0.61),
    "AACHEN, 4 × 4 cm": partial(measured_room, line(4, 0.04), 0.61),
    "UGENT": partial(measured_room, TRIANGLE, 0.66),
}
SUPERVISED_SETUPS = ("AACHEN", "AACHEN, 4 × 4 cm", "UGENT")  # as in the paper


def harmonics() -> None:
    """Section 5.1, which gives neither the fundamentals nor the angles."""
    array, framing = line(2, 0.12), ClipFraming()
    rows = []
    for truth in ((60, 90), (70, 90), (80, 95), (40, 120)):
        times = np.arange(1024)[:, None] / 16000
        samples = np.zeros((1024, 2), np.float32)
        atoms = np.zeros((512, 2), np.float32)
        for source, fundamental in enumerate((13, 19)):  # in bins: 203 and 297 Hz
            arrival = times + array.positions[:, 0] * np.cos(np.radians(truth[source])) / 343
            atoms[fundamental - 1 :: fundamental, source] = 1
            for harmonic in range(fundamental, 512, fundamental):
                samples += np.cos(2 * np.pi * harmonic * 16000 / 1024 * arrival + harmonic**2)
        clip = Clip.of(samples, 16000, array, 343, framing, np.radians(0.5))
        power = srp.steered_power(clip, slice(1))[:, 0]
        broadband = highest_peaks(clip.azimuths, power.sum(axis=0), 2)
        found = [peak.azimuth for peak in broadband], clip.azimuths[(atoms.T @ power).argmax(1)]
        rows.append([degrees(each) for each in (np.radians(truth), *found)])
    header = ["Truth", "BB-SRP, two highest peaks", "SRP-NMF, each atom's peak"]
    table("Two harmonic complexes, 12 cm pair (synthetic)", header, rows)


def held_factorize(
    magnitudes: Floats, *, atoms: int, beta: float, iterations: int
) -> tuple[Floats, Floats]:
    """Equation 21 with each atom's activations held at unit norm, so that atoms can't shrink."""
    dictionary, activations = factorize(magnitudes, atoms=atoms, beta=beta, iterations=0)
    for _ in range(iterations):
        activations = np.maximum(update_activations(magnitudes, dictionary, activations), 1e-12)
        norms = np.linalg.norm(activations, axis=1)
        dictionary, activations = dictionary * norms, activations / norms[:, None]
        dictionary = np.maximum(update_atoms(magnitudes, dictionary, activations, beta), 1e-12)
    return dictionary, activations


def beta() -> None:
    """Table 1 and Figures 3 to 6."""
    cases = [simulated(sisec(0.05, seed)) for seed in range(SCENES)]
    variants = {"as printed": factorize, "activations held": held_factorize}
    scores, causes = [], []
    for atoms, theirs in TABLE_1.items():
        scores.append([atoms, "the paper (real)", *(f"{f:.2f}" for f in theirs)])
        for name, factorizer in variants.items():
            trials = [_trial(cases, factorizer, atoms, value) for value in BETAS]
            scores.append([atoms, name, *(f"{metrics['clip_f']:.2f}" for metrics, _ in trials)])
            for key in trials[0][1] if atoms == 35 else ():
                causes.append([name, key, *(f"{means[key]:.2f}" for _, means in trials)])
    columns = [f"β = {value}" for value in BETAS]
    table("F-measure, 5 cm pair (simulated)", ["Atoms", "Updates", *columns], scores)
    table("What β does, with 35 atoms", ["Updates", "Mean", *columns], causes)


def _trial(
    cases: list[Case], factorizer: Callable[..., tuple[Floats, Floats]], atoms: int, value: float
) -> tuple[dict[str, float], dict[str, float]]:
    """SRP-NMF's scores with this factorizer, and measures of its atoms and votes."""
    scores, measures = [], []
    for case in cases:
        clip = Clip.of(case.samples, case.sample_rate, case.array, 343, ClipFraming(), GRID_STEP)
        dictionary, activations = factorizer(
            srp.mean_magnitudes(clip), atoms=atoms, beta=value, iterations=srp.ITERATIONS
        )
        votes = srp.weighted_votes(clip, dictionary, srp.active_atoms(activations))
        peaks = highest_peaks(clip.azimuths, votes, len(case.talkers))
        scores.append(score_clip(sources_at(peaks, ambiguous=True), case.talkers))
        measures.append(
            {
                "share of votes within 5° of broadside": votes[34:39].sum() / votes.sum(),
                "share of an atom under 1 kHz": np.mean(dictionary[:64].sum(0) / dictionary.sum(0)),
                "norm of an atom": np.linalg.norm(dictionary, axis=0).mean(),
                "2βW / 1Hᵀ at an atom's peak": np.median(
                    2 * value * dictionary.max(axis=0) / activations.sum(axis=1)
                ),
            }
        )
    means = {key: float(np.mean([each[key] for each in measures])) for key in measures[0]}
    return total(scores).metrics(), means


def comparison() -> None:
    """Figures 7 to 9."""
    rows = []
    for name, setup in SETUPS.items():
        scenes = [setup(seed) for seed in range(SCENES)]
        cases = [simulated(scene) for scene in scenes]
        held = CELL.format(**_trial(cases, held_factorize, 55, 60)[0])
        row = [name, held, *(_cell(method, cases) for method in UNSUPERVISED), "", ""]
        if name in SUPERVISED_SETUPS:
            alone = [case for scene in scenes for case in _direct_paths(scene)]
            row[-2:] = _cell("snmf-srp", cases), _cell("bb-srp", alone)
        rows.append(row)
    title = "F-measure / MAE / MAEfine in degrees, with the count given"
    table(
        f"{title} (simulated)",
        ["Set-up", "srp-nmf, held", *UNSUPERVISED, "snmf-srp", "direct path"],
        rows,
    )
    sets = {name: list(recorded(name)) for name in REAL_SETS}
    rows = [[name, *(_cell(method, sets[name]) for method in UNSUPERVISED)] for name in sets]
    table(f"{title} (recorded)", ["Set", *UNSUPERVISED], rows)


def _direct_paths(scene: Scene) -> Iterator[Case]:
    for speaker in scene.speakers:
        yield simulated(replace(scene, speakers=(speaker,), t60=0, snr_db=100))


def _cell(method: str, cases: list[Case]) -> str:
    scores = (score_clip(case.estimate(method).sources, case.talkers) for case in cases)
    return CELL.format(**total(scores).metrics())
