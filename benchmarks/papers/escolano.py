"""Escolano's experiments, the counters beside each other, and the sampler beside dynesty."""

import time

import dynesty
import numpy as np
from common import REAL_SETS, Case, degrees, level_scene, line, recorded, simulated
from figures import SPEECH, table

from srpnmf_ros import MicArray
from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.engine.tracking.nested import nested_sampling
from srpnmf_ros.evaluation.scene import random_scene
from srpnmf_ros.published.clip import Arc
from srpnmf_ros.published.counting import EscolanoMixture

TAKES = 6
PLACES = {  # Table I: degrees and metres
    "E1": ((69.4, 1.70), (149.0, 2.33)),
    "E2": ((53.1, 2.0), (69.4, 1.70), (113.6, 1.78), (149.0, 2.33)),
}
TABLE_II = {  # log-evidence and BIC for 1 to 5 sources
    "E1": ((60.0, 76.9, 76.0, 76.2, 74.9), (119.6, 161.8, 154.2, 149.2, 139.9)),
    "E2": ((54.7, 70.3, 72.9, 76.6, 76.3), (109.1, 142.3, 145.0, 148.0, 143.3)),
}
TABLE_III = {"E1": (68.3, 148.2), "E2": (50.2, 67.0, 114.0, 146.1)}
# 248.64 m³, and long enough for Escolano's 30 bins.
ROOM = {
    "room": (11.1, 7.0, 3.2),
    "place": (5.4, 3.4, 1.5),
    "t60": 1,
    "snr_db": 30,
    "duration": 11.3,
}


def take(experiment: str, seed: int) -> Case:
    return simulated(level_scene(line(2, 0.135), PLACES[experiment], seed, **ROOM))


def experiments() -> None:
    """Tables II and III. Each take has other voices."""
    evidence, answers = [], []
    for name, places in PLACES.items():
        results = [take(name, seed).locate("gcc-bayes", told=False) for seed in range(TAKES)]
        fits = [result.profile.fits for result in results]
        ours = np.array(
            [[(f.evidence.log_evidence, f.bic) for f in each.values()] for each in fits]
        )
        for kind, theirs, values in zip(("log Z", "BIC"), TABLE_II[name], ours.T, strict=True):
            evidence.append([name, f"{kind}, Escolano", *theirs])
            evidence.append(
                [name, f"{kind}, ours", *(f"{v.mean():.1f} ± {v.std():.1f}" for v in values)]
            )
        centres = np.median([np.sort(each[len(places)].centres) for each in fits], axis=0)
        counts = ", ".join(str(result.estimate.count) for result in results)
        angles = (
            np.radians([azimuth for azimuth, _ in places]),
            np.radians(TABLE_III[name]),
            centres,
        )
        answers.append([name, counts, *map(degrees, angles)])
    table(
        f"Mean and spread over {TAKES} takes (simulated)", ["", "Sources", *range(1, 6)], evidence
    )
    header = ["", "Our counts", "Truth", "Escolano", "Ours at the true count, median"]
    table("Counts and angles", header, answers)


def counting() -> None:
    """Escolano's counter, and ours on SRP-NMF's votes."""
    pentagon = MicArray(0.05 * unit_vectors(np.radians(np.arange(0, 360, 72))))
    sets = {name: list(recorded(name)) for name in REAL_SETS}
    for name, array in {"5 in a circle": pentagon, "3 in a line": line(3, 0.1)}.items():
        scenes = (random_scene(array, seed, SPEECH, talkers=seed % 5) for seed in range(10))
        sets[f"{name}, 0 to 4 talkers (simulated)"] = [simulated(scene) for scene in scenes]
    methods = ("srp-nmf", "gcc-bayes")
    rows = []
    for name, cases in sets.items():
        rows.append([name])
        for method in methods:
            excess = [case.estimate(method, told=False).count - len(case.talkers) for case in cases]
            rows[-1].append(" / ".join(map(str, np.bincount(np.sign(excess) + 1, minlength=3))))
    table("Clips counted too low / right / too high", ["Set", *methods], rows)


def against_dynesty() -> None:
    """The two-source model of E1, with enough live points to match dynesty's error."""
    case = take("E1", 0)
    histogram = case.locate("gcc-bayes").profile
    likelihood = EscolanoMixture(
        Arc.of(case.array), histogram.azimuths, histogram.heights
    ).log_likelihood

    def theirs(seed: int) -> tuple[float, float]:
        sampler = dynesty.NestedSampler(
            lambda point: likelihood(point[None])[0],
            lambda cube: cube,
            6,
            nlive=400,
            sample="rwalk",  # its quickest here; the default is several times slower
            rstate=np.random.default_rng(seed),
        )
        sampler.run_nested(print_progress=False)
        return sampler.results.logz[-1], sampler.results.logzerr[-1]

    def ours(seed: int) -> tuple[float, float]:
        result = nested_sampling(likelihood, 6, live=600, seed=seed)
        return result.log_evidence, result.error

    rows, seconds = [], []
    for name, run, runs in (("dynesty, 400 live points", theirs, 6), ("ours, 600", ours, 40)):
        start = time.process_time()
        values, errors = np.transpose([run(seed) for seed in range(runs)])
        seconds.append((time.process_time() - start) / runs)
        figures = values.mean(), errors.mean(), values.std(ddof=1), seconds[-1]
        rows.append([name, runs, *(f"{x:.3f}" for x in figures), f"{seconds[0] / seconds[-1]:.0f}"])
    header = ["Sampler", "Runs", "log Z", "Stated error", "Spread", "CPU seconds", "Speed"]
    table(f"Nested sampling beside dynesty {dynesty.__version__}", header, rows)
