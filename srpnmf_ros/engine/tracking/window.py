"""The votes of the last few periods."""

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.frontend import cues
from srpnmf_ros.engine.frontend.votes import Votes

# What is kept of a vote beside its cues, and the value that stands for no vote.
FIELDS = {"bearing": 0, "intensity": 1, "width": 1, "weight": 0, "height": 0, "side": 0}
NAMES = [*FIELDS, *cues.NAMES]
TRAITS = NAMES[NAMES.index("width") :]  # those that describe a vote, wherever it points
_NO_VOTE = np.array(list(FIELDS.values()), np.float32)[:, None, None]


class Window:
    """Each of the votes' fields is [period, vote], from the newest period to the oldest."""

    def __init__(self, periods: int, period: float, votes: int) -> None:
        self.ages = (np.arange(periods, dtype=np.float32) + 0.5) * period  # s
        self.newest = 1  # how many periods came with the last advance
        self.voiced = np.zeros(periods, np.float32)
        self._table = np.zeros((len(NAMES), periods, votes), np.float32)
        self._fields = self._table[: len(FIELDS)]
        self._fields[:] = _NO_VOTE
        # The intensity is the mixture's at the vote, in mass per width.
        self.bearings, self.intensity, self.widths, self.weights, self.heights, _ = self._fields
        self.speech = self._table[NAMES.index("speech")]
        self.traits = self._table[-len(TRAITS) :].reshape(len(TRAITS), -1)  # [trait, any vote]

    def advance(self, periods: int) -> None:
        """Make room for so many periods, with no votes in them yet."""
        # Shifting the table as one row ages every field at once. The oldest votes of each then
        # spill into the newest periods of the next, where they have no weight.
        row, shift = self._table.ravel().data, periods * self.weights.shape[1]
        row[shift:] = row[:-shift]
        self._fields[:, :periods] = _NO_VOTE
        self.voiced[periods:] = self.voiced[:-periods]
        self.voiced[:periods], self.newest = 0, periods

    def add(self, votes: Votes, bearings: Floats, intensity: Floats) -> None:
        fields = bearings, intensity, votes.widths, votes.weights, votes.heights, votes.sides
        periods = len(votes.voiced)
        rows = np.concatenate([fields, votes.cues]).reshape(len(NAMES), periods, -1)
        self._table[:, :periods, : rows.shape[2]] = rows[:, ::-1]
        self.voiced[:periods] = votes.voiced[::-1]
