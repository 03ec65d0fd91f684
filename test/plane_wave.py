"""A far talker without a room, on the channels of a device."""

import numpy as np
import soundfile

from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.evaluation.scene import VOICES

RATE = 16000


def talker(array, azimuth_deg, seconds=4.0, elevation_deg=10.0, voice=1):
    """samples[frame, channel] in which the channels that are no microphones are silent."""
    speech = np.resize(soundfile.read(VOICES[voice])[0], round(seconds * RATE))
    leads = array.positions @ unit_vectors(*np.radians([azimuth_deg, elevation_deg])) / 343
    shifts = np.exp(2j * np.pi * np.fft.rfftfreq(len(speech), 1 / RATE)[:, None] * leads)
    heard = np.fft.irfft(np.fft.rfft(speech)[:, None] * shifts, len(speech), axis=0)
    heard = 0.04 * heard / heard.std() + np.random.default_rng(0).normal(0, 5e-4, heard.shape)
    samples = np.zeros((len(speech), array.stream_channels or len(array)), np.float32)
    samples[:, array.channels_in(samples.shape[1])] = heard
    return samples


def degrees_apart(first, second):
    return abs((first - second + 180) % 360 - 180)
