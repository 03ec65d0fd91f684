"""What `srpnmf locate` does with its options."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from srpnmf_ros.checks.faults import MESSAGES, Fault
from srpnmf_ros.cli.display import check_figure, progress, save_figure, warn
from srpnmf_ros.cli.inputs import InputOptions
from srpnmf_ros.config.node_parameters import DEFAULT_FRAME
from srpnmf_ros.errors import InputError, printable
from srpnmf_ros.evaluation.summary import Summary
from srpnmf_ros.io.audio import join_blocks, read_voice
from srpnmf_ros.io.stream import Block, Stamped
from srpnmf_ros.io.writers.output import new_file, protect_inputs
from srpnmf_ros.io.writers.records import json_line
from srpnmf_ros.io.writers.tables import running_table, summary_table, write_csv

FORMATS_BY_SUFFIX = {
    ".txt": "table",
    ".jsonl": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".mcap": "bag",
    ".db3": "bag",
}
LONG = 60.0  # s of audio; less is done before a progress bar can be read


@dataclass
class LocateJob(InputOptions):
    """One run, with a field for each option."""

    form: str | None
    output: Path | None
    summary: bool
    plot: Path | None
    force: bool
    method: str | None
    sources: int | None
    clean: tuple[Path, ...]
    subsample: bool

    def run(self) -> None:
        """Refuse what can't work, then localize. Outputs appear only if all goes well."""
        self._check_method()
        self._check_outputs()
        protect_inputs([self.output, self.plot], [*self.files, *self.clean])

        with ExitStack() as stack:
            self._draft = self.output and stack.enter_context(new_file(self.output, self.force))
            self._image = self.plot and stack.enter_context(new_file(self.plot, self.force))
            # The next estimate may replace the votes.
            block_seconds = self.period if self.plot else None
            self._audio = self.open(still=bool(self.method), block_seconds=block_seconds)
            self._file: TextIO = sys.stdout
            if self._draft and self.form != "bag":
                self._file = stack.enter_context(self._draft.open("w", encoding="utf-8"))
            if self.method:
                self._run_method(self.method)
            else:
                self._run_stream()

    def _check_method(self) -> None:
        if self.method:
            from srpnmf_ros.published import STREAMING, method_named

            name = method_named(self.method, STREAMING)
            self.method = None if name == STREAMING else name
        if not self.method and (self.sources is not None or self.clean or self.subsample):
            raise InputError(
                "--sources, --clean and --subsample are for the published methods: add --method. "
                "To limit the count without one, use --set counting.max_sources=N."
            )
        if self.clean and self.method != "snmf-srp":
            raise InputError(f"{self.method} does not use --clean. Only snmf-srp does.")
        if self.method and (self.fixed_frame or self.heading_topic or "none").lower() != "none":
            raise InputError(
                f"{self.method} takes the array as still. Leave out --heading-topic and "
                "--fixed-frame."
            )

    def _check_outputs(self) -> None:
        if self.output == Path("-"):
            self.output = None
        if not self.form:
            self.form = (
                FORMATS_BY_SUFFIX.get(self.output.suffix.lower()) if self.output else "table"
            )
        if not self.form:
            raise InputError(f"Say what to write in {self.output}: add --format.")
        if self.form == "bag" and (
            not self.output or self.output.is_char_device() or self.output.is_fifo()
        ):
            raise InputError("A bag can't be printed. Name it with --output.")
        if self.form == "bag" and self.output and self.output.suffix.lower() == ".bag":
            raise InputError("A .bag is a ROS 1 file. Name a folder, or a .mcap or .db3 file.")
        if self.plot:
            check_figure(self.plot)

    def _run_stream(self) -> None:
        summary = Summary(self.period)
        results = self._localize(summary)
        if self.summary:
            _, stamp_ns = deque(results, maxlen=1).pop()
            results = iter([(summary.finish()[0], stamp_ns)])
        if self.form != "table":
            self._write(results)
            return
        if not self.summary:
            self._print(running_table(estimate for estimate, _ in results))
            self._print([""])
        whole, tracks = summary.finish()
        self._print(summary_table(whole, [(each.spoke, each.start, each.end) for each in tracks]))
        if whole.pose:
            self._print([f"The array's pose was taken from {printable(self._audio.pose_source)}."])

    def _localize(self, summary: Summary) -> Iterator[Stamped]:
        """Each estimate, which also goes to the summary and the plot."""
        stream, plot, estimate = self.stream(), None, None
        if self._image:
            from srpnmf_ros.evaluation.track_plot import TrackPlot

            plot = TrackPlot(self.microphones, self.period)
        # Rows that scroll by on the terminal are progress enough, and a bar would garble them.
        scrolling = not (self.output or self.summary) and sys.stdout.isatty()
        show = self._audio.duration > LONG and not scrolling
        is_silent = True
        with progress(self.title, self._audio.duration, show) as advance:
            for block in self._audio.blocks():
                is_silent = is_silent and not block.samples.any()
                for estimate, stamp_ns in stream.push(block):
                    summary.add(estimate)
                    if plot and stream.localizer:
                        plot.add(estimate, *stream.localizer.vote_map())
                    advance(estimate.time)
                    yield estimate, stamp_ns
        if estimate is None:
            raise InputError(
                f"{self.inputs[0]} is too short: it holds {self._audio.duration:.3g} s of audio, "
                f"and the first estimate needs {self.period:g} s."
            )
        if is_silent and not stream.faults:  # the engine waits some seconds before it says so
            warn(MESSAGES["silent"])
        if plot and self._image:
            save_figure(plot.draw(self.title), self._image)

    def _run_method(self, method: str) -> None:
        from srpnmf_ros import published

        rate = self._audio.sample_rate
        published.check_size(round(self._audio.duration * rate), rate, self._audio.channels)
        blocks = list(self._audio.blocks())
        stamp_ns = blocks[-1].end_stamp_ns
        with_gaps = blocks[-1].end_sample - blocks[0].first_sample
        published.check_size(with_gaps, rate, self._audio.channels)
        self._check_array(blocks)
        samples, _ = join_blocks(blocks)
        del blocks
        result = published.locate(
            method,
            samples,
            rate,
            self.microphones,
            sources=self.sources,
            clean=[read_voice(path, rate) for path in self.clean],
            settings=self.changes,
            subsample=self.subsample,
        )
        if self._image:
            from srpnmf_ros.published.plot import draw

            save_figure(draw(result, self.title), self._image)
        if self.form == "table":
            self._print(summary_table(result.estimate))
        else:
            self._write([(result.estimate, stamp_ns)])

    def _check_array(self, blocks: list[Block]) -> None:
        """The published methods notice no fault, and would answer whatever the audio."""
        stream = self.stream()
        for block in blocks:
            stream.push(block)
        if any(map(_misleads, stream.faults)):
            raise InputError(f"With this fault, {self.method} would give wrong directions.")

    def _write(self, results: Iterable[Stamped]) -> None:
        if self.form == "jsonl":
            self._print(json_line(*each) for each in results)
        elif self.form == "csv":
            write_csv(results, self._file)
        elif self._draft:
            from srpnmf_ros.io.bags.writer import BagWriter

            frames = self._audio.frame_id or DEFAULT_FRAME, self._audio.fixed_frame
            with BagWriter(self._draft) as bag:
                for estimate, stamp_ns in results:
                    bag.results(estimate, stamp_ns, *frames)

    def _print(self, lines: Iterable[str]) -> None:
        for line in lines:
            print(line, file=self._file, flush=True)


def _misleads(fault: Fault) -> bool:
    """Whether a published method, which mends nothing, would be led to wrong directions."""
    is_bearable = fault.kind in ("dead", "clipping", "sectors") and not fault.fatal
    return not (is_bearable or fault.kind == "silent")
