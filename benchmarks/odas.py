"""ODAS's CPU time on the same audio, where `odaslive` is on PATH."""

import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

NOWHERE = 'interface: { type = "blackhole"; };'


def available():
    return shutil.which("odaslive") is not None


def cpu_seconds(samples, rate, positions, separating=False):
    """Localization, tracking and perhaps separation on one thread, less the start-up."""
    text = configuration(rate, positions, separating)
    return _run(samples, text) - _run(samples[: rate // 100], text)


def _run(samples, text):
    with tempfile.TemporaryDirectory() as folder:
        (np.clip(samples, -1, 1) * 32767).astype("<i2").tofile(Path(folder, "audio.raw"))
        Path(folder, "odas.cfg").write_text(text)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = ["odaslive", "-s", "-c", "odas.cfg"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def configuration(rate, positions, separating=False):
    """The values of ODAS's ReSpeaker USB set-up, with this geometry."""
    upward = "direction = (0.0, 0.0, 1.0); angle = (80.0, 100.0);"
    exact = ", ".join(["0.0"] * 9)
    mics = ", ".join(
        f"{{ mu = ({x:f}, {y:f}, {z:f}); sigma2 = ({exact}); {upward} }}" for x, y, z in positions
    )
    channels = ", ".join(str(channel + 1) for channel in range(len(positions)))
    voices = "fS = 16000; hopSize = 128; nBits = 16; gain = 1.0;"
    # ODAS separates only if the voices go somewhere.
    sink = 'interface: { type = "file"; path = "voices.raw"; };' if separating else NOWHERE
    return f"""
    version = "2.1";
    raw: {{ fS = {rate}; hopSize = {128 * rate // 16000}; nBits = 16; nChannels = {len(positions)};
        interface: {{ type = "file"; path = "audio.raw"; }}; }};
    mapping: {{ map: ({channels}); }};
    general: {{ epsilon = 1E-20; size: {{ hopSize = 128; frameSize = 256; }};
        samplerate: {{ mu = 16000; sigma2 = 0.01; }};
        speedofsound: {{ mu = 343.0; sigma2 = 25.0; }};
        mics = ({mics}); spatialfilters = ({{ {upward} }}); nThetas = 181; gainMin = 0.25; }};
    sne: {{ b = 3; alphaS = 0.1; L = 150; delta = 3.0; alphaD = 0.1; }};
    ssl: {{ nPots = 4; nMatches = 10; probMin = 0.5; nRefinedLevels = 1; interpRate = 4;
        scans = ({{ level = 2; delta = -1; }}, {{ level = 4; delta = -1; }});
        potential: {{ format = "undefined"; {NOWHERE} }}; }};
    sst: {{ mode = "kalman"; add = "dynamic";
        active = ({{ weight = 1.0; mu = 0.4; sigma2 = 0.0025 }});
        inactive = ({{ weight = 1.0; mu = 0.25; sigma2 = 0.0025 }});
        sigmaR2_prob = 0.0025; sigmaR2_active = 0.0225; sigmaR2_target = 0.0025;
        Pfalse = 0.1; Pnew = 0.1; Ptrack = 0.8; theta_new = 0.9; N_prob = 5; theta_prob = 0.8;
        N_inactive = (250, 250, 250, 250); theta_inactive = 0.9; kalman: {{ sigmaQ = 0.001; }};
        particle: {{ nParticles = 1000; st_alpha = 2.0; st_beta = 0.04; st_ratio = 0.5;
            ve_alpha = 0.05; ve_beta = 0.2; ve_ratio = 0.3;
            ac_alpha = 0.5; ac_beta = 0.2; ac_ratio = 0.2; Nmin = 0.7; }};
        target: ();
        tracked: {{ format = "json"; interface: {{ type = "file"; path = "tracks.json"; }}; }}; }};
    sss: {{ mode_sep = "dds"; mode_pf = "ss"; gain_sep = 1.0; gain_pf = 1.0; dds: {{ }};
        dgss: {{ mu = 0.01; lambda = 0.5; }};
        ms: {{ alphaPmin = 0.07; eta = 0.5; alphaZ = 0.8; thetaWin = 0.3; alphaWin = 0.3;
            maxAbsenceProb = 0.9; Gmin = 0.01; winSizeLocal = 3; winSizeGlobal = 23;
            winSizeFrame = 256; }};
        ss: {{ Gmin = 0.01; Gmid = 0.9; Gslope = 10.0; }};
        separated: {{ {voices} {NOWHERE} }}; postfiltered: {{ {voices} {sink} }}; }};
    classify: {{ frameSize = 4096; winSize = 3; tauMin = 88; tauMax = 551; deltaTauMax = 20;
        alpha = 0.3; gamma = 0.05; phiMin = 0.5; r0 = 0.2;
        category: {{ format = "undefined"; {NOWHERE} }}; }};
    """
