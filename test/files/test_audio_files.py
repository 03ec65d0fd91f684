import shutil
import struct
import subprocess
import warnings

import numpy as np
import pytest
import soundfile
from files.bags import pcm
from hypothesis import given
from hypothesis import strategies as st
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


@pytest.mark.parametrize("size", [0, 800, 2**31 - 1, 2**32 - 1])
def test_a_wav_file_that_was_never_closed(tmp_path, caplog, size):
    (tmp_path / "a.wav").write_bytes(wav(pcm(AUDIO[:500]) + b"\1", 16, 2, size))
    assert np.array_equal(read_audio(tmp_path / "a.wav")[0], AUDIO[:500])
    assert "not closed" in caplog.text


@pytest.mark.parametrize("form", ["WAV", "WAVEX", "RF64", "W64"])
@pytest.mark.parametrize("flushed", [0, 1000])
def test_a_killed_recorder_loses_nothing(tmp_path, caplog, form, flushed):
    samples = (AUDIO * 2**15).astype("i2")
    soundfile.write(tmp_path / "a.wav", samples[:flushed], 16000, format=form)
    with (tmp_path / "a.wav").open("ab") as file:
        file.write(samples[flushed:].tobytes())
    assert np.array_equal(read_audio(tmp_path / "a.wav")[0], AUDIO)
    assert "not closed" in caplog.text


TAGS = b"LIST" + struct.pack("<I", 2001) + b"INFO".ljust(2001, b"x") + b"\0"


@pytest.mark.parametrize(
    "tail", [TAGS, TAGS * 2, TAGS[:-1], b"ID3\3" + bytes(3000), bytes(100)], ids=len
)
def test_metadata_after_the_samples_is_not_audio(tmp_path, caplog, tail):
    (tmp_path / "a.wav").write_bytes(wav(pcm(AUDIO[:500]), 16, 2) + tail)
    assert np.array_equal(read_audio(tmp_path / "a.wav")[0], AUDIO[:500])
    assert not caplog.text


@pytest.mark.parametrize(
    ("promised", "tail"), [(8000, TAGS), (8000, b""), (2**32 - 1, b"")], ids=range(3)
)
def test_a_wav_file_past_4_gb(tmp_path, promised, tail):
    with (tmp_path / "a.wav").open("wb") as file:  # sparse, so it takes no room
        file.write(wav(b"", 16, 2, promised))
        file.seek(2**32, 1)
        file.write(pcm(AUDIO[:1000]) + tail)
    assert open_audio(tmp_path / "a.wav").duration == (2**32 + 8000) / 8 / 16000


def test_float_w64_as_ffmpeg_writes_it(tmp_path):
    guid = bytes.fromhex("f3acd3118cd100c04f8edb8a")
    form = struct.pack("<HHIIHHHHI", 0xFFFE, 4, 16000, 256000, 16, 32, 22, 32, 0)
    form += bytes.fromhex("0300000000001000800000aa00389b71")
    chunks = b"".join(
        name + guid + struct.pack("<Q", 24 + len(body)) + body
        for name, body in ((b"fmt ", form), (b"data", AUDIO.tobytes()))
    )
    riff = b"riff" + bytes.fromhex("2e91cf11a5d628db04c10000") + struct.pack("<Q", 40 + len(chunks))
    (tmp_path / "a.w64").write_bytes(riff + b"wave" + guid + chunks)
    assert np.array_equal(read_audio(tmp_path / "a.w64")[0], AUDIO)


@given(at=st.integers(0, 43), junk=st.binary(min_size=1, max_size=4))
def test_any_header_gives_audio_or_a_refusal(tmp_path, at, junk):
    whole = wav(bytes(range(256)) * 8, 16, 2)
    (tmp_path / "a.wav").write_bytes(whole[:at] + junk + whole[at + len(junk) :])
    try:
        assert len(read_audio(tmp_path / "a.wav")[0])
    except InputError as error:
        assert "a.wav" in str(error)


def loudest_tones(samples):
    return np.abs(np.fft.rfft(samples[:16000], axis=0)).argmax(axis=0).tolist()


@pytest.mark.parametrize("channels", [3, 4, 6, 8])
def test_ogg_is_read_in_the_microphones_order_or_refused(tmp_path, channels):
    tones = [300 + 100 * channel for channel in range(channels)]
    samples = 0.3 * np.sin(2 * np.pi * np.arange(16000)[:, None] * tones / 16000)
    for name in ("a.wav", "plain.ogg"):
        soundfile.write(tmp_path / name, samples, 16000)
    assert loudest_tones(read_audio(tmp_path / "plain.ogg")[0]) == tones
    if not shutil.which("oggenc"):
        pytest.skip("needs oggenc")
    subprocess.run(["oggenc", "--quiet", tmp_path / "a.wav"], check=True)
    if loudest_tones(soundfile.read(tmp_path / "a.ogg")[0]) == tones:
        assert loudest_tones(read_audio(tmp_path / "a.ogg")[0]) == tones
    else:
        with pytest.raises(InputError, match="channel order"):
            open_audio(tmp_path / "a.ogg")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("s16le", pcm(AUDIO[:99])),
        ("S16_BE", pcm(AUDIO[:99], order="big")),
        ("s24le", pcm(AUDIO[:99], 24)),
        ("S24_3LE", pcm(AUDIO[:99], 24)),
        ("S24_LE", pcm(AUDIO[:99], 24, 4)),
        ("s32le", pcm(AUDIO[:99], 32)),
        ("FLOAT_LE", AUDIO[:99].tobytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_headerless_pcm_by_the_names_of_ffmpeg_and_arecord(tmp_path, caplog, name, data):
    (tmp_path / "a.raw").write_bytes(data)
    samples, rate = read_audio(tmp_path / "a.raw", raw=f"{name}:48000:4")
    assert rate == 48000 and np.array_equal(samples, AUDIO[:99]) and not caplog.text


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("s16le:16000", "FORMAT:RATE:CHANNELS"),
        ("s16le:6:16000", "channels"),
        ("s16le:16:4", "8000 to 96000"),
        ("mp3:16000:4", "Unknown sample format"),
        ("s16le:16000:4", "has a header"),
    ],
)
def test_a_wrong_raw_format_is_refused(tmp_path, raw, cause):
    soundfile.write(tmp_path / "a.wav", AUDIO, 16000)
    with pytest.raises(InputError, match=cause):
        open_audio(tmp_path / "a.wav", raw=raw)


def test_mono_files_are_the_channels_of_one_recording(tmp_path, caplog):
    paths = [tmp_path / name for name in ("d.wav", "c.flac", "b.w64", "a.aiff")]
    for path, channel in zip(paths, AUDIO.T, strict=True):
        soundfile.write(path, (channel * 2**15).astype("i2"), 16000)
    assert np.array_equal(read_audio(paths)[0], AUDIO) and not caplog.text

    soundfile.write(paths[0], AUDIO[:35000, 0], 16000, "FLOAT")
    assert np.array_equal(read_audio(paths)[0], AUDIO[:35000])
    assert "differ in length by 5000 samples" in caplog.text
    for samples, rate, cause in ((AUDIO, 16000, "must be mono"), (AUDIO[:, 0], 8000, "8000 Hz")):
        soundfile.write(paths[0], samples, rate)
        with pytest.raises(InputError, match=cause):
            open_audio(paths)


def test_files_in_a_shells_order_get_a_warning(tmp_path, caplog):
    paths = [tmp_path / f"mic{number}.wav" for number in range(1, 12)]
    for path in paths:
        soundfile.write(path, AUDIO[:9, 0], 16000)
    open_audio(paths)
    assert not caplog.text
    open_audio(sorted(paths))
    assert "10 before 2" in caplog.text


def test_a_cut_off_flac_file_gives_what_is_left(tmp_path, caplog):
    path = tmp_path / "a.flac"
    soundfile.write(path, (AUDIO * 2**15).astype("i2"), 16000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    samples, _ = read_audio(path)
    assert len(samples) > 15000 and np.array_equal(samples, AUDIO[: len(samples)])
    assert "cut off" in caplog.text


def test_a_flac_file_that_does_not_say_how_long_it_is(tmp_path):
    path = tmp_path / "a.flac"
    soundfile.write(path, AUDIO, 16000)
    whole, length = path.read_bytes(), slice(22, 26)
    path.write_bytes(whole[: length.start] + bytes(4) + whole[length.stop :])
    assert open_audio(path).duration == 2.5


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
