"""How clean the separated voices are, how late, and at what cost. The engine's tracks guide them.

    tools/ros-env python benchmarks/separation.py [quality] [words] [cost] [command] [node]

The scenes are simulated from the LibriSpeech recordings in ../shared/data/speech, or from the
package's synthetic voices without them. `words` needs `pip install torch transformers`, and
downloads openai/whisper-tiny. ODAS is measured too when `odaslive` is on PATH.
"""

import re
import statistics
import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cli
import numpy as np
import odas
import soundfile
from figures import DATA, SPEECH, Row, report, ring

from srpnmf_ros import Localizer, MicArray, Separator, load_array, separate
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.scene import VOICES, random_scene
from srpnmf_ros.evaluation.sdr import best_sdr
from srpnmf_ros.evaluation.truth import read_truth
from srpnmf_ros.io.audio import read_audio, read_voice
from srpnmf_ros.io.stream import Block

RATE, SECONDS = 16000, 12.0
ARRAYS = {"4 microphones": ring(4, 0.032), "6 microphones": ring(6, 0.0463)}
TAKES = 3  # of each array and number of talkers
RECORDED = DATA / "life/overlap/truth.yaml"
WHISPER = "openai/whisper-tiny"
REPEATS = 5


def scene_for(array, talkers, take):
    """A random room, T60 0.25 to 0.65 s and noise 10 to 25 dB down. Talkers start 1 s apart."""
    scene = random_scene(
        array,
        500 + 10 * take + talkers + 100 * len(array),
        SPEECH or VOICES,
        talkers=talkers,
        duration=SECONDS,
    )
    speakers = tuple(replace(each, start=0.5 + n) for n, each in enumerate(scene.speakers))
    return replace(scene, speakers=speakers, gain_error_db=1.0, position_error=0.001)


def simulated(talkers):
    """Each take as its array, its samples and the dry voices."""
    for array in ARRAYS.values():
        for take in range(TAKES):
            scene = scene_for(array, talkers, take)
            dry = [
                np.pad(scene.dry(each), (round(each.start * RATE), 0)) for each in scene.speakers
            ]
            yield array, render(scene).samples, dry


def recorded(talkers):
    for each in read_truth(RECORDED) if RECORDED.exists() else ():
        if len(each.clean) == talkers:
            dry = [read_voice(path, RATE) for path in each.clean]
            yield load_array(each.array), read_audio(each.file)[0], dry


@cache
def heard(takes, talkers):
    """For each talker: the dry voice, one microphone, and the output that is most theirs."""
    results = []
    for array, samples, voices in takes(talkers):
        outputs = separate([Block(samples, RATE, 0)], array).values() or [0 * samples[:, 0]]
        for dry in voices:
            best = max(outputs, key=lambda output: best_sdr([output], dry, RATE))
            results.append({"dry": dry, "one microphone": samples[:, 0], "separated": best})
    return results


def quality():
    for takes in (recorded, simulated):
        for talkers in (1, 2, 3):
            for kind in ("one microphone", "separated") if heard(takes, talkers) else ():
                sdr = [best_sdr([each[kind]], each["dry"], RATE) for each in heard(takes, talkers)]
                yield Row(f"{takes.__name__}, {talkers} talking: {kind}", np.mean(sdr), "dB SDR")


def words():
    """Against the recogniser's own transcript of the dry voice."""
    from transformers import pipeline

    recognise = pipeline("automatic-speech-recognition", WHISPER)

    def transcript(samples):
        options = {"language": "en", "max_new_tokens": 100}
        text = recognise(samples, generate_kwargs=options)["text"]
        return re.findall(r"[a-z0-9']+", text.lower())

    for takes in (recorded, simulated):
        voices = heard(takes, 2)
        said = [transcript(each["dry"]) for each in voices]
        for kind in ("one microphone", "separated") if voices else ():
            errors = sum(map(edit_distance, said, (transcript(each[kind]) for each in voices)))
            share = errors / sum(map(len, said))
            yield Row(f"{takes.__name__}, 2 talking: {kind}", 100 * share, "% of words wrong")


def edit_distance(said, written):
    row = list(range(len(written) + 1))
    for word in said:
        above, row = row, [row[0] + 1]
        for n, other in enumerate(written):
            row.append(min(row[n] + 1, above[n + 1] + 1, above[n] + (word != other)))
    return row[-1]


def cost():
    uma16 = MicArray(load_array("minidsp_uma16").positions)
    for name, array in (ARRAYS | {"8 microphones": ring(8, 0.1), "16 microphones": uma16}).items():
        samples = render(scene_for(array, 2, 0)).samples
        ours, ratios = [], []
        for _ in range(REPEATS):  # in turns, so that the machine's moods fall on both
            ours.append(cpu_seconds(array, samples))
            if odas.available():
                theirs = odas.cpu_seconds(samples, RATE, array.positions, separating=True)
                ratios.append(sum(ours[-1]) / theirs)
        separator = statistics.median(each for _, each in ours)
        yield Row(f"{name}, 2 talking: the separator", 100 * separator / SECONDS, "% of a core")
        if ratios:
            yield Row("with the engine", statistics.median(ratios), "× ODAS with separation")

    array = ARRAYS["4 microphones"]
    samples, quiet = (render(scene_for(array, talkers, 0)).samples for talkers in (2, 0))
    usual = min(cpu_seconds(array, samples)[1] for _ in range(3))
    yield Row("the separator in a quiet room", cpu_seconds(array, quiet)[1] / usual, "× speech")
    longer = cpu_seconds(array, np.tile(samples, (10, 1)))[1]
    yield Row("ten times the duration", longer / usual, "× the time")
    yield Row("the longest delay of a running voice", delay(array, samples), "s")


def cpu_seconds(array, samples):
    """The engine's and the separator's, on blocks of 0.1 s."""
    localizer, separator = Localizer(array, RATE), Separator(array, RATE)
    time.sleep(0.3)  # the set-up's BLAS threads go to sleep
    spent = np.zeros(2)
    for block in np.split(samples, len(samples) // (RATE // 10)):
        start = time.process_time()
        estimates = localizer.push(block)
        middle = time.process_time()
        separator.push(block, estimates)
        spent += middle - start, time.process_time() - middle
    return spent


def delay(array, samples):
    """From a sample's going in to its coming out, in blocks of 10 ms."""
    localizer, separator, ends, delays = Localizer(array, RATE), Separator(array, RATE), {}, []
    for start in range(0, len(samples), RATE // 100):
        block = samples[start : start + RATE // 100]
        for voice in separator.push(block, localizer.push(block)):
            if ends.get(voice.id) == voice.start:
                delays.append((start + len(block) - voice.start) / RATE)
            ends[voice.id] = voice.end
    return max(delays)


def command(minutes=(1, 10)):
    """`srpnmf separate`, start-up included."""
    array = load_array("respeaker_usb_v2")
    samples = render(scene_for(array, 2, 0)).samples
    for each in minutes:
        with TemporaryDirectory() as folder:
            path = Path(folder, "talk.wav")
            soundfile.write(path, np.tile(samples, (round(60 * each / SECONDS), 1)), RATE)
            words = ["separate", str(path), "--array", "respeaker_usb_v2", "-o", f"{folder}/voices"]
            cpu, peak = cli.run(words)
        yield Row(f"srpnmf separate, {each} minute(s)", 60 * each / cpu, "× real time")
        yield Row("its memory", peak, "MB")


def node(seconds=24.0):
    """separation_node at the pace of a played file, with readers of `voices` and `speech`."""
    import nodes
    from ros_harness import Harness, stamp_ns
    from srpnmf_ros.msg import Voice

    samples = render(scene_for(nodes.ARRAY, 2, 0)).samples
    with TemporaryDirectory() as folder, Harness(folder) as ros:
        soundfile.write(path := f"{folder}/talk.wav", samples, RATE)
        parameters, delays = {"array.name": nodes.PRESET}, []
        separation = ros.start("separation_node", parameters)
        ros.start("localization_node", parameters)
        ros.start("capture_node", parameters | {"file": path, "loop": True})
        ros.node.create_subscription(
            Voice, "voices", lambda voice: delays.append(time.time_ns() - stamp_ns(voice)), 100
        )
        ros.collect(Voice, "speech")
        ros.wait(lambda: len(delays) > 50, "voices")
        delays.clear()
        meter = nodes.Meter(separation.pid)
        nodes.spin(ros, seconds)
        yield Row("separation_node, 4 microphones and 2 talking", meter.percent(), "% of a core")
    yield Row("from a piece's first sample to `voices`, median", np.median(delays) / 1e9, "s")


PARTS = {each.__name__: each for each in (quality, words, cost, command, node)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        report(f"Separation: {part}", PARTS[part]())
