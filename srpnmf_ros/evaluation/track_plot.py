"""Azimuth over time: the tracks on the map of votes, with the count below."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, MultipleLocator
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray, wrap
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.errors import printable

COLUMNS = 1200  # about one a pixel; longer inputs share them, which keeps memory flat
ROWS = 120
LABELLED = 40  # tracks; more would be a thicket
SOUND_STYLE: dict[str, Any] = {"ls": "", "marker": "x", "ms": 5, "color": "#8a6d00"}
SIDES = {0: "front", 90: "left", -90: "right", 180: "back", -180: "back"}


def colour_of(source_id: int) -> str:
    """One of matplotlib's ten colours, but never the grey."""
    return f"C{(0, 1, 2, 3, 4, 9, 6, 8, 5)[(source_id - 1) % 9]}"


def plain(text: str) -> str:
    """A user's text, which is not mathtext."""
    return printable(text).replace("$", r"\$")


class TrackPlot:
    """Takes estimates one by one, and draws them at the end."""

    def __init__(self, array: MicArray, period: float) -> None:
        self._array, self._period = array, period
        self._width = period  # s a column
        self._votes = np.zeros((COLUMNS, ROWS), np.float32)
        self._estimates: dict[int, Estimate] = {}  # the latest of each column

    def add(self, estimate: Estimate, azimuths: NDArray, mass: NDArray) -> None:
        """Take an estimate and the votes last heard."""
        while (column := int((estimate.time - self._period / 2) / self._width)) >= COLUMNS:
            self._width *= 2
            merged = self._votes[::2] + self._votes[1::2]
            self._votes = np.concatenate([merged, np.zeros_like(merged)])
            self._estimates = {key // 2: each for key, each in self._estimates.items()}
        self._votes[column] += np.histogram(wrap(azimuths), ROWS, (-np.pi, np.pi), weights=mass)[0]
        self._estimates[column] = estimate

    def draw(self, title: str) -> Figure:
        """The figure, for the caller to save."""
        figure = Figure(figsize=(12, 6.5), constrained_layout=True)
        figure.suptitle(plain(title))
        above, below = figure.subplots(2, sharex=True, gridspec_kw={"height_ratios": (5, 1)})
        columns = max(self._estimates) + 1
        self._draw_votes(above, columns)
        self._draw_tracks(above)

        counts = np.full(columns, np.nan)
        counts[list(self._estimates)] = [each.count for each in self._estimates.values()]
        edges = np.arange(columns + 1) * self._width
        below.stairs(counts, edges, fill=True, color="#9db4c8")
        below.stairs(counts, edges, baseline=None, color="#14365c", linewidth=1.5)
        if np.isnan(counts).any():
            below.stairs(
                np.isnan(counts) * 99, edges, fill=True, color="#f3d9d4", label="lost audio"
            )
            below.legend(loc="lower right", bbox_to_anchor=(1, 0.95), frameon=False)
        below.set(xlabel="time (s)", ylabel="talkers", xlim=(0, edges[-1]))
        below.set_ylim(-0.15, max(np.nanmax(counts), 1) + 0.5)
        below.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        below.grid(axis="y", alpha=0.3)
        return figure

    def _draw_votes(self, axes: Axes, columns: int) -> None:
        shade = np.sqrt(self._votes[:columns].T)
        darkest = 1.5 * np.quantile(shade[shade > 0], 0.99) if shade.any() else 1.0
        extent = (0, columns * self._width, -180, 180)
        axes.imshow(
            shade, "Greys", vmin=0, vmax=darkest, extent=extent, origin="lower", aspect="auto"
        )
        axes.set_ylabel("azimuth, counter-clockwise from +x")
        axes.set_ylim(-185, 185)
        axes.yaxis.set_major_locator(MultipleLocator(45))
        axes.yaxis.set_major_formatter(lambda y, _: f"{SIDES.get(round(y), '')} {y:.0f}°")
        axes.grid(axis="y", alpha=0.3)
        if self._array.ambiguous:
            note = "This array can't tell a direction from its mirror image behind it."
            axes.set_title(note, loc="left", fontsize="small")

    def _draw_tracks(self, axes: Axes) -> None:
        tracks = defaultdict(list)
        for estimate in self._estimates.values():
            for source in estimate.sources:
                middle = estimate.time - self._width / 2
                tracks[source.id].append((middle, math.degrees(source.azimuth), source.active))
        for number, points in tracks.items():
            time, azimuth, active = map(np.array, zip(*points, strict=True))
            colour = colour_of(number)
            axes.scatter(time, azimuth, np.where(active, 22, 3), colour, linewidths=0)
            if len(tracks) <= LABELLED:
                axes.annotate(
                    f"#{number}",
                    (time[0], azimuth[0]),
                    xytext=(4, 7 if azimuth[0] < 160 else -15),
                    textcoords="offset points",
                    color=colour,
                    weight="bold",
                    horizontalalignment="right" if time[0] > 0.03 * axes.get_xlim()[1] else "left",
                )
        sounds = [
            (estimate.time - self._width / 2, math.degrees(sound.azimuth))
            for estimate in self._estimates.values()
            for sound in estimate.sounds
            if sound.active
        ]
        axes.plot(*np.reshape(sounds, (-1, 2)).T, **SOUND_STYLE)
        keys = [
            Line2D([], [], ls="", marker="o", ms=5, color="C0", label="speaking (coloured by id)"),
            Line2D([], [], ls="", marker="o", ms=1.5, color="C0", label="pausing"),
            Line2D([], [], label="not speech", **SOUND_STYLE),
            Line2D([], [], ls="", marker="s", ms=8, color="0.6", label="votes"),
        ]
        axes.legend(handles=keys, ncol=4, loc="lower right", bbox_to_anchor=(1, 1), frameon=False)
