"""Learns how fast a server may be asked."""

import math
from collections import deque


class Pace:
    """The seconds between requests: none at first, and after a refusal the pace that the service accepted."""

    def __init__(self) -> None:
        self.interval = 0.0
        self._run: deque[float] = deque(maxlen=1000)  # when each request of the last unbroken run was sent
        self._refused_at = math.inf
        self._refused_interval = 0.0
        self._proven: float | None = None  # the interval before the last speed-up
        self._streak_to_speed_up = 4
        self._streak = 0

    def note_accepted(self, sent_at: float) -> None:
        if sent_at > self._refused_at:
            self._run.clear()
            self._refused_at, self._proven, self._streak = math.inf, None, 0
        self._run.append(sent_at)
        self._streak += 1
        speed_ups, rest = divmod(self._streak, self._streak_to_speed_up)
        if not rest and self._refused_at == math.inf:
            self._proven = self.interval
            self.interval *= 0.85 ** min(speed_ups, 4)

    def note_refused(self, now: float) -> None:
        if self._refused_at == math.inf:
            self._refused_interval = self.interval
        else:
            self._proven = None
        self._refused_at = now
        if self._proven:  # a failed experiment, so make them rarer
            self._streak_to_speed_up = min(4 * self._streak_to_speed_up, 256)

    def next_interval(self, now: float) -> float:
        """Worked out after the pause, since accepted requests come back later than refused ones."""
        if self._refused_at < math.inf:
            recent = [sent_at for sent_at in self._run if sent_at > self._run[-1] - 60]
            accepted = (now - min(recent)) / len(recent) if recent else min(now - self._refused_at, 1.0)
            self.interval = self._proven or max(min(accepted, 60) * 1.05, self._refused_interval * 1.15)
        return self.interval
