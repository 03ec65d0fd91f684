"""Write bags as the drivers in the field do, for tests and benchmarks."""

import math

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

START_NS = 1_700_000_000 * 10**9
HEADER = "std_msgs/Header header\n"
OURS = "srpnmf_ros/msg/AudioFrame"
UTILS = "audio_utils_msgs/msg/AudioFrame"
TF = "tf2_msgs/msg/TFMessage"
COMMON = "audio_common_msgs/msg/"
# Written out here, so that a slip in the package's own copies shows.
DEFINITIONS = {
    "ours": {
        OURS: HEADER + "uint64 first_sample\nuint32 sample_rate\nuint16 channels\nfloat32[] data"
    },
    "utils": {
        UTILS: HEADER + "string format\nuint32 channel_count\nuint32 sampling_frequency\n"
        "uint32 frame_sample_count\nuint8[] data"
    },
    "stamped": {
        COMMON + "AudioData": "uint8[] data",
        COMMON + "AudioDataStamped": HEADER + "audio_common_msgs/AudioData audio",
        COMMON + "AudioInfo": "uint8 channels\nuint32 sample_rate\nstring sample_format\n"
        "uint32 bitrate\nstring coding_format",
    },
    "typed": {
        COMMON + "AudioData": "float32[] float32_data\nint32[] int32_data\nint16[] int16_data\n"
        "int8[] int8_data\nuint8[] uint8_data",
        COMMON + "AudioInfo": "int32 format\nint32 channels\nint32 rate\nint32 chunk",
        COMMON + "Audio": "AudioData audio_data\nAudioInfo info",
        COMMON + "AudioStamped": HEADER + "Audio audio",
    },
}
DEFINITIONS["bare"] = DEFINITIONS["stamped"]
TYPED = ("float32", "int32", "int16", "int8", "uint8")


def pcm(samples, bits=16, width=None, signed=True, order="little"):
    """Integer PCM bytes, made the slow and plain way."""
    top = 1 << (bits - 1)
    values = (round(float(x) * top) + (0 if signed else top) for x in samples.ravel())
    return b"".join(x.to_bytes(width or bits // 8, order, signed=signed) for x in values)


def as_int16(samples):
    return (samples * 32768).astype("<i2").tobytes()


class Bag:
    """`with Bag(path) as bag: bag.audio(samples)`. A path that ends in .bag gives ROS 1."""

    def __init__(self, path, family="ours", storage="mcap", compression=None):
        self.ros1, self.family, self.connections = path.suffix == ".bag", family, {}
        self.store = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_JAZZY)
        for name, text in DEFINITIONS[family].items():
            self.store.register(get_types_from_msg(text, name))
        transforms = "geometry_msgs/TransformStamped[] transforms"
        self.store.register(get_types_from_msg(transforms, TF))
        if self.ros1:
            self.writer = rosbag1.Writer(path)
            if compression:
                self.writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
        else:
            plugin = rosbag2.StoragePlugin[storage.upper()]
            self.writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
            if compression:
                mode = rosbag2.CompressionMode[compression.upper()]
                self.writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)

    def __enter__(self):
        self.writer.open()
        return self

    def __exit__(self, *_):
        self.writer.close()

    def make(self, name, *fields):
        return self.store.types[name](*fields)

    def header(self, stamp_ns, frame="mic"):
        time = self.make("builtin_interfaces/msg/Time", *divmod(stamp_ns, 10**9))
        return self.make("std_msgs/msg/Header", *[0] * self.ros1, time, frame)

    def write(self, topic, time_ns, message):
        name = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, name, typestore=self.store)
        serialize = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        self.writer.write(self.connections[topic], time_ns, serialize(message, name))

    def audio(self, samples, rate=16000, size=1600, *, topic="/audio", first=0, lost=(), **form):
        """Write samples in blocks, but for those whose numbers are in `lost`."""
        if self.family in ("stamped", "bare") and form.get("coding", "wave"):
            fields = (
                samples.shape[1],
                rate,
                form.get("name", "S16LE"),
                0,
                form.get("coding", "wave"),
            )
            self.write(f"{topic}_info", START_NS + 1, self.make(COMMON + "AudioInfo", *fields))
        for number, start in enumerate(range(0, len(samples), size)):
            if number not in lost:
                stamp = START_NS + (first + start) * 10**9 // rate
                message = self.frame(
                    samples[start : start + size], rate, first + start, stamp, form
                )
                self.write(topic, stamp, message)

    def frame(self, block, rate, first, stamp_ns, form):
        header, (frames, channels) = self.header(stamp_ns), block.shape
        if self.family == "ours":
            return self.make(OURS, header, first, rate, channels, block.astype("f4").ravel())
        data = np.frombuffer(form.get("encode", as_int16)(block), np.uint8)
        if self.family == "utils":
            name = form.get("name", "signed_16")
            return self.make(UTILS, header, name, channels, rate, frames, data)
        if self.family == "typed":
            name = form.get("name", "int16")
            arrays = [data.view(each) if each == name else np.zeros(0, each) for each in TYPED]
            info = self.make(COMMON + "AudioInfo", 8, channels, rate, frames)
            audio = self.make(COMMON + "Audio", self.make(COMMON + "AudioData", *arrays), info)
            return self.make(COMMON + "AudioStamped", header, audio)
        audio = self.make(COMMON + "AudioData", data)
        if self.family == "bare":
            return audio
        return self.make(COMMON + "AudioDataStamped", header, audio)

    def geometry(self, name, *fields):
        return self.make(f"geometry_msgs/msg/{name}", *fields)

    def transform(self, topic, parent, child, x):
        """One transform along x, at the start."""
        header, geometry = self.header(START_NS, parent), self.geometry
        shift = geometry(
            "Transform", geometry("Vector3", x, 0, 0), geometry("Quaternion", 0, 0, 0, 1)
        )
        self.write(
            topic, START_NS, self.make(TF, [geometry("TransformStamped", header, child, shift)])
        )

    def turn(self, kind, speed, seconds, topic=None):
        """A steady turn at `speed` rad/s, as "odom", as an "imu", or as a bare "gyro"."""
        geometry = self.geometry
        zero, spin = geometry("Vector3", 0, 0, 0), geometry("Vector3", 0, 0, speed)
        for step in range(round(seconds * 50) + 1):
            stamp, half = START_NS + step * 20_000_000, (kind != "gyro") * speed * step / 100
            rotation = geometry("Quaternion", 0, 0, math.sin(half), math.cos(half))
            if kind == "odom":
                pose = geometry("Pose", geometry("Point", 0, 0, 0), rotation)
                pose = geometry("PoseWithCovariance", pose, np.zeros(36))
                twist = geometry("TwistWithCovariance", geometry("Twist", zero, spin), np.zeros(36))
                name, fields = "nav_msgs/msg/Odometry", ("base", pose, twist)
            else:
                spread = np.full(9, -1.0 if kind == "gyro" else 0.0)
                name, fields = "sensor_msgs/msg/Imu", (rotation, spread, spin, spread, zero, spread)
            self.write(topic or f"/{kind}", stamp, self.make(name, self.header(stamp), *fields))
