"""Which of a bag's topics hold the audio, its format and the array's pose."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from difflib import SequenceMatcher

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.bags.storage import Storage
from srpnmf_ros.io.bags.types import ODOMETRY, role_of

RECORD_INSTEAD = (
    "Record the raw channels of all the array's microphones instead: "
    "`ros2 launch srpnmf_ros localization.launch.py array:=ARRAY record:=BAG`."
)
LISTED = 12  # topics or gaps named in one message

_log = logging.getLogger(__name__)


class BagTopics:
    """The names of the topics to read. Each but `audio` is None where the bag has none."""

    def __init__(self, storage: Storage, audio: str | None, heading: str | None) -> None:
        self._storage = storage
        self._roles = {name: role_of(each) for name, each in storage.topics.items()}
        self.audio = self._choose_audio(audio)
        self.info = self._nearest(self._with_role("info"))
        self.heading = self._choose_heading(heading)
        self.tf, self.tf_static = map(self._choose_transforms, ("tf", "tf_static"))

    def describe(self, names: Iterable[str]) -> str:
        """Topics with their types and sizes, for a message."""
        topics, counts = self._storage.topics, self._storage.counts
        listed = [
            f"{name} ({topics[name].type}, {counts[name]} messages)"
            if name in topics
            else f"{name} (no messages)"
            for name in sorted(names)
        ]
        more = f" and {len(listed) - LISTED} more topics" if len(listed) > LISTED else ""
        return ", ".join(listed[:LISTED]) + more or "none"

    def _choose_audio(self, wanted: str | None) -> str:
        found, bag = self._with_role("audio"), self._storage
        if not found:
            raise InputError(
                f"{bag.path} holds no audio. Its topics: {self.describe(bag.counts)}."
                f"{bag.damage} {RECORD_INSTEAD}"
            )
        if wanted:
            return self._named(wanted, "audio")
        if len(found) > 1:
            raise InputError(
                f"{bag.path} has several audio topics: {self.describe(found)}. "
                "Choose one with --topic, or with `topic` in a truth file or a launch."
            )
        return found[0]

    def _choose_heading(self, wanted: str | None) -> str | None:
        if not wanted:
            found = self._with_role("heading")
            odometry = [name for name in found if self._storage.topics[name].type == ODOMETRY]
            return self._nearest(odometry or found)
        try:
            return None if wanted.lower() == "none" else self._named(wanted, "heading")
        except InputError as error:  # as on the robot, go on without it
            _log.warning("%s It is left out.", error)
            return None

    def _choose_transforms(self, ending: str) -> str | None:
        """Of several robots' topics, the one in the innermost namespace that holds the audio."""
        found = [name for name in self._with_role("tf") if name.rpartition("/")[2] == ending]
        own = [name for name in found if self.audio.startswith(name.removesuffix(ending))]
        return max(own, key=len) if own else self._nearest(found)

    def _with_role(self, role: str) -> list[str]:
        return sorted(name for name, each in self._roles.items() if each == role)

    def _nearest(self, names: list[str]) -> str | None:
        """The topic that is named most like the audio's."""
        return max(
            names, key=lambda name: SequenceMatcher(None, name, self.audio).ratio(), default=None
        )

    def _named(self, wanted: str, role: str) -> str:
        found = self._with_role(role)
        for name in found:
            if name.strip("/") == wanted.strip("/"):
                return name
        raise InputError(
            f"{self._storage.path} has no {role} on {wanted}. "
            f"Its {role} topics: {self.describe(found)}."
        )
