"""When the running check looks. Levels are cheap, and delays cost as much as an estimate."""

LEVELS_EVERY = 0.35, 0.95  # s, after a change and at the most
DELAYS_AT_FIRST = 0.3  # s
SLOWING = 1.6  # of that interval, with each measurement that changes nothing
WHILE_DEAF, WHILE_UNSURE, WHEN_SURE = 0.3, 2.0, 15.0  # s; the longest interval
EAGER_TRIES = 40  # measurements in a row that tell nothing, before the slowing begins
RETRIES = 3  # once it has; about one measurement in three is telling
DOZE_AFTER, DOZING = 10.0, 0.25  # s of nothing new, and then s between looks for it


class Schedule:
    """Times are in seconds of the stream."""

    def __init__(self) -> None:
        self.start_over()
        self._heard_at = 0.0

    def start_over(self) -> None:
        self.levels_due = self.delays_due = 0.0
        self._interval, self._tries = DELAYS_AT_FIRST, 0

    def saw_levels(self, time: float, again: bool) -> None:
        least, most = LEVELS_EVERY
        wait = most if self._dozing(time) else min(max(self._interval / 4, least), most)
        self.levels_due = 0 if again else time + wait

    def wait_for_sound(self, time: float) -> None:
        self.delays_due = time + DOZING if self._dozing(time) else 0

    def heard_delays(self, time: float, telling: bool, eager: bool, longest: float) -> None:
        """With `eager`, another measurement may change the verdict."""
        self._heard_at, self._tries, self.delays_due = time, 0 if telling else self._tries + 1, 0
        if eager and self._tries < EAGER_TRIES:
            return
        if self._tries % RETRIES == 0 or self._tries > EAGER_TRIES:
            self._interval = min(SLOWING * self._interval, longest)
            self.delays_due = time + self._interval

    def _dozing(self, time: float) -> bool:
        return time > self._heard_at + DOZE_AFTER
