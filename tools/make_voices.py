"""Speak the voices that `srpnmf simulate` and the demo use. The speech varies from run to run.

uv run --no-project --with piper-tts,huggingface_hub,scipy,soundfile tools/make_voices.py
"""

from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from scipy.signal import resample_poly

FOLDER = Path(__file__).parents[1] / "srpnmf_ros" / "evaluation" / "voices"
RATE = 16000
PAUSE = 0.1  # s added after each sentence

LINES = {
    "en_US-ljspeech-medium": "Good morning, robot, could you come over here for a moment? "
    "I left a box of spare wheels beside the kitchen door, and it is too heavy for me to carry. "
    "Please take it down to the workshop when you have finished charging.",
    "en_US-john-medium": "I am going to walk slowly around the table while I keep on talking, "
    "so try to follow my voice as I go. First I pass the window, then the shelf with the green "
    "books, and after that I should be standing just behind your left shoulder.",
    "en_GB-cori-high": "Sorry to interrupt, but has anybody seen the key to the garden shed? "
    "It usually hangs on a hook just under the stairs, with a yellow ribbon tied through it. "
    "I shall need it before the rain starts this afternoon.",
    "en_US-norman-medium": "The delivery should arrive at about a quarter past six this evening, "
    "unless the bridge is closed again. There will be three large parcels and a small one, "
    "and somebody will have to sign for each of them at the front gate.",
}


def speak(voice: str, text: str) -> None:
    locale, name, quality = voice.split("-")
    stem = f"en/{locale}/{name}/{quality}/{voice}.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", stem + end) for end in ("", ".json"))
    piper = PiperVoice.load(model, config)
    rate = piper.config.sample_rate
    sentences = [
        np.pad(sentence.audio_float_array, (0, int(PAUSE * rate)))
        for sentence in piper.synthesize(text)
    ]
    speech = 0.7 * resample_poly(np.concatenate(sentences), RATE, rate)
    soundfile.write(FOLDER / f"{name}.ogg", speech, RATE, compression_level=0.5)


if __name__ == "__main__":
    for voice, text in LINES.items():
        speak(voice, text)
