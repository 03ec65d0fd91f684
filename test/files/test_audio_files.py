import struct
import warnings

import numpy as np
import pytest
import soundfile
from files.bags import pcm
from scipy.io import wavfile

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.audio import open_audio, read_audio, read_voice

AUDIO = (np.random.default_rng(0).integers(-(2**15), 2**15, (40000, 4)) / 2**15).astype("f4")


def wav(data, bits, width, size=None):
    size = len(data) if size is None else size
    form = struct.pack("<IHHIIHH", 16, 1, 4, 16000, 16000 * 4 * width, 4 * width, bits)
    riff = b"RIFF" + struct.pack("<I", min(36 + size, 2**32 - 1)) + b"WAVEfmt " + form
    return riff + b"data" + struct.pack("<I", size) + data


@pytest.mark.parametrize(
    ("form", "subtype"),
    [
        *(("WAV", subtype) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *((form, "PCM_24") for form in ("WAVEX", "RF64", "W64", "FLAC", "AIFF")),
    ],
)
def test_common_formats_read_alike(tmp_path, caplog, form, subtype):
    samples = AUDIO if subtype in ("FLOAT", "DOUBLE") else (AUDIO * 2**15).astype("i2")
    soundfile.write(tmp_path / "é [a].WAV", samples, 16000, subtype, format=form)
    assert np.array_equal(read_audio(tmp_path / "é [a].WAV")[0], AUDIO)
    assert not caplog.text


@pytest.mark.parametrize("bits", [24, 32])
def test_24_bits_in_either_end_of_four_bytes(tmp_path, bits):
    samples = np.rint(AUDIO[:500] * 12345.6) / np.float32(2**23)
    (tmp_path / "a.wav").write_bytes(wav(pcm(samples, bits, 4), 24, 4))
    assert np.array_equal(read_audio(tmp_path / "a.wav")[0], samples)


@pytest.mark.parametrize("size", [0, 2**31 - 1, 2**32 - 1])
def test_a_wav_file_that_was_never_closed(tmp_path, caplog, size):
    (tmp_path / "a.wav").write_bytes(wav(pcm(AUDIO[:500]) + b"\1", 16, 2, size))
    assert np.array_equal(read_audio(tmp_path / "a.wav")[0], AUDIO[:500])
    assert "not closed" in caplog.text


def test_a_cut_off_flac_file_gives_what_is_left(tmp_path, caplog):
    path = tmp_path / "a.flac"
    soundfile.write(path, (AUDIO * 2**15).astype("i2"), 16000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    samples, _ = read_audio(path)
    assert len(samples) > 15000 and np.array_equal(samples, AUDIO[: len(samples)])
    assert "cut off" in caplog.text


def test_the_start_of_a_recording_and_a_voice_at_another_rate(tmp_path):
    tone = 0.5 * np.sin(np.arange(200000) / 100)
    soundfile.write(tmp_path / "a.wav", np.c_[tone, tone], 48000, "FLOAT")
    assert read_audio(tmp_path / "a.wav", seconds=2)[0][:, 0] == pytest.approx(tone[:96000])
    voice = read_voice(tmp_path / "a.wav", 16000, seconds=0.1)
    assert voice[50:-50] == pytest.approx(tone[150:4650:3], abs=1e-3)


def test_blocks_are_contiguous_and_can_be_read_again(tmp_path):
    soundfile.write(tmp_path / "a.wav", AUDIO, 16000)
    recording = open_audio(tmp_path / "a.wav", block_seconds=1)
    assert (recording.sample_rate, recording.channels, recording.duration) == (16000, 4, 2.5)
    for _ in range(2):
        assert [block.end_sample for block in recording.blocks()] == [16000, 32000, 40000]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "empty"),
        ("a.wav", b"some text", "not recognised"),
        ("a.wav", wav(b"", 16, 2), "no samples"),
        ("a.raw", bytes(100), "no header"),
        ("a.mcap", b"", "empty"),
        ("a.bag", b"some text", "not a bag"),
    ],
)
def test_what_is_not_audio_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        open_audio(tmp_path / name)


def test_odd_wav_files_are_read_right_or_refused(shared_data):
    refused = {f"{bits}bit": "-bit integer" for bits in (36, 45, 53)} | {
        "5S-64bit": "-bit integer",
        "no-data": "No 'data' chunk",
        "incomplete-chunk": "No 'data' chunk",
    }
    paths = sorted((shared_data / "wav-formats").glob("*/*.wav"))
    assert paths
    for path in paths:
        if cause := next((text for key, text in refused.items() if key in path.name), None):
            with pytest.raises(InputError, match=cause):
                read_audio(path)
            continue
        if "24bit-4byte" in path.name:  # scipy takes the padding for the top byte
            expected = np.array([-96, 23052, 8388607, -8360672]) / 2**23
        elif "ulaw" in path.name:
            expected = soundfile.read(path)[0]
        else:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                # Old scipy reads no RF64, and none reads the inconsistent file; both have twins.
                twin = path.name.replace("-rf64", "").replace("-inconsistent", "")
                expected = wavfile.read(path.with_name(twin))[1]
            if expected.dtype.kind != "f":
                top = 2.0 ** (8 * expected.itemsize - 1)
                expected = expected / top - (expected.dtype.kind == "u")
        assert read_audio(path)[0].ravel() == pytest.approx(expected.ravel(), abs=1e-7), path.name
