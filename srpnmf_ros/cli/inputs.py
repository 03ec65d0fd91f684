"""From the options of `options.input_options` to an array, settings and open audio."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from srpnmf_ros.cli.display import warn
from srpnmf_ros.cli.options import changed_settings, choose_array, setup_files, split_override
from srpnmf_ros.config.node_parameters import heading_topic_in
from srpnmf_ros.config.parameters import read_parameters
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.errors import printable
from srpnmf_ros.io.audio import AudioReader, open_audio
from srpnmf_ros.io.stream import Stream
from srpnmf_ros.values import as_text

FRAMES = ("fixed_frame", "frame_id")  # the node's parameters that `--set` takes besides settings


@dataclass
class InputOptions:
    """A recording, and the robot that it is to be heard as. Has a field for each option."""

    inputs: tuple[Path, ...]
    array: str | None
    raw: str | None
    topic: str | None
    heading_topic: str | None
    fixed_frame: str | None
    params: Path | None
    overrides: tuple[str, ...]

    def __post_init__(self) -> None:
        described = choose_array(self.array, self.params)
        frames = {
            name: text for name, text in map(split_override, self.overrides) if name in FRAMES
        }
        others = [each for each in self.overrides if split_override(each)[0] not in FRAMES]
        self.fixed_frame = self.fixed_frame or frames.get("fixed_frame")
        self._parameters = (read_parameters(self.params) if self.params else {}) | frames

        self.microphones = described.array
        self.changes = changed_settings(self.params, others)
        self.period: float = Settings(self.changes)["period"]
        self.files = [*self.inputs, *setup_files(described, self.params, self.changes)]
        self.title = printable(self.inputs[0].absolute().name)

    def open(self, *, still: bool = False, block_seconds: float | None = None) -> AudioReader:
        """The audio, with the array's poses unless it is taken to be `still`."""
        fixed_frame, frame_id = (as_text(name, self._parameters.get(name, "")) for name in FRAMES)
        heading_topic = self.heading_topic or heading_topic_in(self._parameters)
        if still or heading_topic.lower() == "none":
            heading_topic, fixed_frame = "none", ""
        audio = open_audio(
            self.inputs,
            self.topic,
            raw=self.raw,
            heading_topic=heading_topic,
            fixed_frame=self.fixed_frame or fixed_frame,
            frame_id=frame_id,
            block_seconds=block_seconds,
        )
        array, width = self.microphones, audio.channels
        used = array.channels_in(width)
        if array.stream_channels and width not in (array.stream_channels, len(array)):
            warn(
                f"The audio has {width} channels, but this array sends {array.stream_channels}. "
                f"Taking {used} as the microphones; check that it is the right array."
            )
        return audio

    def stream(self) -> Stream:
        """An engine that warns of the faults that it finds."""
        return Stream(self.microphones, self.changes, on_fault=lambda fault: warn(fault.message))
