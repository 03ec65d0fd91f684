import math
import shutil
import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from files.bags import OURS, START_NS, Bag, pcm

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.audio import open_audio, read_audio

FAMILIES = ["ours", "utils", "stamped", "bare", "typed"]
STORAGES = [
    ("b", "mcap", None),
    ("b", "mcap", "storage"),
    ("b", "mcap", "file"),
    ("b", "mcap", "message"),
    ("b", "sqlite3", None),
    ("b", "sqlite3", "file"),
    ("b", "sqlite3", "message"),
    ("b.bag", None, None),
    ("b.bag", None, "lz4"),
    ("b.bag", None, "bz2"),
]


def noise(frames=16000, channels=3, bits=16):
    top = 1 << (bits - 1)
    return (np.random.default_rng(0).integers(-top, top, (frames, channels)) / top).astype("f4")


def storage_file(bag):
    return bag if bag.is_file() else next(p for p in bag.iterdir() if p.name != "metadata.yaml")


@pytest.mark.parametrize(("name", "storage", "compression"), STORAGES)
def test_every_storage_reads_as_a_folder_and_as_a_file(
    tmp_path, caplog, name, storage, compression
):
    with Bag(tmp_path / name, storage=storage, compression=compression) as bag:
        bag.audio(noise())
    for path in (tmp_path / name, storage_file(tmp_path / name)):
        samples, rate = read_audio(path)
        assert rate == 16000 and np.array_equal(samples, noise())
    assert not caplog.text


@pytest.mark.parametrize(("name", "storage", "compression"), STORAGES)
def test_a_cut_off_bag_gives_what_is_left_and_says_so(tmp_path, caplog, name, storage, compression):
    audio = noise(160000, 4)
    with Bag(tmp_path / name, storage=storage, compression=compression) as bag:
        bag.audio(audio)
    (tmp_path / "b/metadata.yaml").unlink(missing_ok=True)
    file = storage_file(tmp_path / name)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 7 // 10 + 1])
    samples, _ = read_audio(tmp_path / name)
    assert 0.4 * len(audio) <= len(samples) < len(audio)
    assert np.array_equal(samples[:-1600], audio[: len(samples) - 1600])
    assert "cut off" in caplog.text


@pytest.mark.parametrize(("name", "storage", "compression"), STORAGES)
def test_any_damage_gives_audio_or_a_refusal(tmp_path, name, storage, compression):
    with Bag(tmp_path / name, storage=storage, compression=compression) as bag:
        bag.audio(noise(200), size=20)
    file = storage_file(tmp_path / name)
    whole, random = file.read_bytes(), np.random.default_rng(1)
    for at in random.integers(0, len(whole), 10):
        garbled = whole[:at] + random.bytes(8) + whole[at + 8 :]
        for content in (whole[:at], whole[:at].ljust(len(whole), b"\0"), garbled):
            file.write_bytes(content)
            try:
                assert list(open_audio(file).blocks())
            except InputError as error:
                assert str(file) in str(error)


def test_messages_still_in_the_write_ahead_log_are_read(tmp_path, caplog):
    with Bag(tmp_path / "b", storage="sqlite3") as bag:
        bag.audio(noise())
    with closing(sqlite3.connect(tmp_path / "b/b.db3", isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 3").fetchall()
        database.executescript("DELETE FROM messages WHERE id > 3; PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        shutil.copytree(tmp_path / "b", tmp_path / "cut")
    before = {path: path.read_bytes() for path in (tmp_path / "cut").iterdir()}
    assert np.array_equal(read_audio(tmp_path / "cut")[0], noise())
    assert "cut off" in caplog.text
    assert before == {path: path.read_bytes() for path in (tmp_path / "cut").iterdir()}


def test_split_files_are_read_in_order_and_a_missing_one_is_a_gap(tmp_path, caplog):
    audio, folder = noise(12 * 1600), tmp_path / "split"
    folder.mkdir()
    for part in range(12):
        with Bag(tmp_path / f"b_{part}") as bag:
            bag.audio(audio[part * 1600 :][:1600], first=part * 1600)
        storage_file(tmp_path / f"b_{part}").rename(folder / f"b_{part}.mcap")
    assert np.array_equal(read_audio(folder)[0], audio)

    names = [f"b_{part}.mcap" for part in range(12)]
    (folder / "metadata.yaml").write_text(
        f"rosbag2_bagfile_information: {{relative_file_paths: {names}, message_count: 12}}"
    )
    (folder / "b_3.mcap").unlink()
    audio[4800:6400] = 0
    assert np.array_equal(read_audio(folder)[0], audio)
    assert "b_3.mcap is missing" in caplog.text and "11 of its 12" in caplog.text


@pytest.mark.parametrize("name", ["b", "b.bag"])
@pytest.mark.parametrize("family", FAMILIES)
def test_lost_blocks_keep_their_place_and_are_reported(tmp_path, caplog, family, name):
    audio = noise(48000)
    with Bag(tmp_path / name, family) as bag:
        bag.audio(audio, lost={10, 11, 26})
    audio[16000:19200] = audio[41600:43200] = 0
    assert np.array_equal(read_audio(tmp_path / name)[0], audio)
    assert "4800 samples in 2 gap(s)" in caplog.text and "0.200 s at 1.00 s" in caplog.text
    assert next(open_audio(tmp_path / name).blocks()).stamp_ns == START_NS


def test_the_start_of_a_bag_is_read_whatever_gap_follows(tmp_path):
    with Bag(tmp_path / "b") as bag:
        bag.audio(noise())
        bag.audio(noise(), first=300 * 86400 * 16000)
    samples, _ = read_audio(tmp_path / "b", seconds=2)
    assert np.array_equal(samples, np.pad(noise(), ((0, 16000), (0, 0))))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_humble_bag_without_definitions_is_read(tmp_path, family):
    with Bag(tmp_path / "b", family, "sqlite3") as bag:
        bag.audio(noise())
        bag.turn("odom", 1.0, 1.0)
    with closing(sqlite3.connect(tmp_path / "b/b.db3")) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version=3")
    assert np.array_equal(read_audio(tmp_path / "b")[0], noise())
    assert list(open_audio(tmp_path / "b").blocks())[4].pose.yaw == pytest.approx(0.5)


def test_definitions_in_idl_are_read(tmp_path):
    with Bag(tmp_path / "b", "bare", "sqlite3") as bag:
        bag.audio(noise())
    idl = (
        f"{'=' * 80}\nIDL: audio_common_msgs/msg/AudioData\n"
        '#include "std_msgs/msg/Header.idl"\n'
        "module audio_common_msgs { module msg { struct AudioData { sequence<uint8> data; }; }; };"
    )
    with closing(sqlite3.connect(tmp_path / "b/b.db3", isolation_level=None)) as database:
        database.execute(
            "UPDATE message_definitions SET encoding = 'ros2idl', encoded_message_definition = ? "
            "WHERE topic_type LIKE '%AudioData'",
            [idl],
        )
    assert np.array_equal(read_audio(tmp_path / "b")[0], noise())


def test_a_path_is_not_taken_for_a_uri(tmp_path, caplog):
    with Bag(tmp_path / "b", storage="sqlite3") as bag:
        bag.audio(noise())
    assert np.array_equal(read_audio((tmp_path / "b").rename(tmp_path / "é #1? %41"))[0], noise())
    assert not caplog.text


def floats(dtype):
    return lambda block: block.astype(dtype).tobytes()


SIZES = {"8": (8, 1), "16": (16, 2), "24": (24, 3), "padded_24": (24, 4), "32": (32, 4)}
FORMATS = [
    *(
        (
            "utils",
            f"{sign}_{size}",
            bits,
            partial(pcm, bits=bits, width=width, signed=sign[0] == "s"),
        )
        for sign in ("signed", "unsigned")
        for size, (bits, width) in SIZES.items()
    ),
    ("utils", "float", 24, floats("<f4")),
    ("utils", "double", 24, floats("<f8")),
    ("typed", "float32", 24, floats("<f4")),
    *(("typed", f"int{bits}", bits, partial(pcm, bits=bits)) for bits in (8, 16, 32)),
    ("typed", "uint8", 8, partial(pcm, bits=8, signed=False)),
    ("stamped", "U8", 8, partial(pcm, bits=8, signed=False)),
    ("stamped", "s16be", 16, partial(pcm, order="big")),
    ("stamped", "S20LE", 20, partial(pcm, bits=20, width=3)),
    ("stamped", "S24LE", 24, partial(pcm, bits=24)),
    ("stamped", "U24BE", 24, partial(pcm, bits=24, signed=False, order="big")),
    ("stamped", "S24_32BE", 24, partial(pcm, bits=24, width=4, order="big")),
    ("bare", "S32LE", 32, partial(pcm, bits=32)),
    ("bare", "F32LE", 24, floats("<f4")),
    ("bare", "F64BE", 24, floats(">f8")),
]


@pytest.mark.parametrize(("family", "name", "bits", "encode"), FORMATS)
def test_every_pcm_format(tmp_path, family, name, bits, encode):
    audio = noise(320, bits=min(bits, 24))
    with Bag(tmp_path / "b", family) as bag:
        bag.audio(audio, size=160, name=name, encode=encode)
    assert np.array_equal(read_audio(tmp_path / "b")[0], audio)


@pytest.mark.parametrize(
    ("form", "cause"),
    [({"coding": "mp3"}, "mp3"), ({"coding": None}, "no AudioInfo"), ({"name": "Q7"}, "Q7")],
)
def test_bytes_of_unknown_form_are_refused(tmp_path, form, cause):
    with Bag(tmp_path / "b", "stamped") as bag:
        bag.audio(noise(), **form)
    with pytest.raises(InputError, match=cause):
        open_audio(tmp_path / "b")


def test_a_malformed_frame_is_skipped_and_reported(tmp_path, caplog):
    with Bag(tmp_path / "b") as bag:
        bag.audio(noise())
        ragged = bag.make(OURS, bag.header(START_NS), 0, 16000, 3, np.zeros(7, "f4"))
        bag.write("/audio", START_NS + 5, ragged)
    assert np.array_equal(read_audio(tmp_path / "b")[0], noise())
    assert "Skipped 1 message" in caplog.text


def test_a_row_that_a_power_loss_left_empty_is_skipped(tmp_path, caplog):
    with Bag(tmp_path / "b", storage="sqlite3") as bag:
        bag.audio(noise())
    with closing(sqlite3.connect(tmp_path / "b/b.db3", isolation_level=None)) as database:
        database.execute("UPDATE messages SET data = 0 WHERE id = 10")
    assert np.array_equal(read_audio(tmp_path / "b")[0], noise()[:-1600])
    assert "Skipped 1 message" in caplog.text


def test_several_audio_topics_ask_for_a_choice_and_each_has_its_own_info(tmp_path):
    with Bag(tmp_path / "b", "stamped") as bag:
        bag.audio(noise(), topic="/head/audio")
        bag.audio(noise(channels=2), 48000, topic="/base/audio")
    with pytest.raises(InputError, match=r"/base/audio.*/head/audio.*--topic"):
        open_audio(tmp_path / "b")
    with pytest.raises(InputError, match=r"no audio on /mic.*/base/audio"):
        open_audio(tmp_path / "b", "/mic")
    for topic, form in {"head/audio": (16000, 3), "/base/audio": (48000, 2)}.items():
        recording = open_audio(tmp_path / "b", topic)
        assert (recording.sample_rate, recording.channels) == form


@pytest.mark.parametrize("name", ["b", "b.bag"])
@pytest.mark.parametrize("kind", ["odom", "imu", "gyro"])
def test_blocks_carry_the_heading_at_their_end_until_it_is_stale(tmp_path, kind, name):
    with Bag(tmp_path / name) as bag:
        bag.audio(noise(80000))
        bag.turn(kind, 2.0, 3.0)
    yaws = [block.pose and block.pose.yaw for block in open_audio(tmp_path / name).blocks()]
    expected = [math.remainder(0.2 * (number + 1), math.tau) for number in range(30)]
    assert yaws[:30] == pytest.approx(expected, abs=1e-6)
    assert set(yaws[36:]) == {None}
    assert {b.pose for b in open_audio(tmp_path / name, heading_topic="none").blocks()} == {None}


def test_odometry_is_preferred_unless_a_topic_is_named(tmp_path):
    with Bag(tmp_path / "b") as bag:
        bag.audio(noise())
        bag.turn("imu", 2.0, 1.0)
        bag.turn("odom", 1.0, 1.0)
    for topic, yaw in {None: 1.0, "imu": 2.0}.items():
        *_, last = open_audio(tmp_path / "b", heading_topic=topic).blocks()
        assert last.pose.yaw == pytest.approx(yaw)


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("ros1/julius_wave.bag", r"/audio .*477 messages.*PCM.*mono"),
        ("ros1/respeaker_konnichiwa.bag", r"/speech_audio .*PCM.*mono"),
        ("ros1/sbrodeur_audio.bag", r"/audio .*MP3"),
        ("ros2/split_mcap", r"no audio.*AAA \(std_msgs/msg/String, 804 messages"),
        ("ros2/talker_mcap", r"no audio.*/topic \(std_msgs/msg/String, 10 messages"),
        ("ros2/talker_sqlite3", r"no audio.*/topic \(std_msgs/msg/String, 10 messages"),
    ],
)
def test_bags_of_others_say_what_they_hold_and_what_to_record(shared_data, name, holds):
    with pytest.raises(InputError, match=holds + ".*Record the raw channels") as refusal:
        open_audio(shared_data / "foreign-bags" / name)
    assert "incomplete" not in str(refusal.value)
