"""Learns how fast a service may be asked, from which requests it accepts and which it refuses."""

from collections import deque

_WINDOW_SECONDS = 60  # the longest span that services commonly count requests over
_MARGIN = 1.05
_SLOW_DOWN = 1.15
_SPEED_UP = 0.85


class Pace:
    """Learns the gap to leave between requests: none at first, and after a refusal the accepted one.

    That may be too careful, so a streak of accepted requests tries a shorter gap. If that is refused, the gap
    goes back to the one before, and the next try needs a longer streak.
    """

    def __init__(self) -> None:
        self.gap = 0.0
        self._accepted: deque[float] = deque(maxlen=1000)  # when each request of the last streak was sent
        self._streak = 0
        self._streak_to_speed_up = 4
        self._gap_before_speed_up: float | None = None
        self._refused_at: float | None = None  # None once a later request is accepted
        self._refused_gap = 0.0
        self._paused = 0.0  # for the latest refusals in a row

    def note_accepted(self, sent_at: float) -> None:
        if self._refused_at is not None and sent_at > self._refused_at:
            self._accepted.clear()
            self._refused_at, self._gap_before_speed_up, self._streak = None, None, 0
        self._accepted.append(sent_at)
        self._streak += 1
        streaks, beyond = divmod(self._streak, self._streak_to_speed_up)
        if not beyond and self._refused_at is None:
            self._gap_before_speed_up = self.gap
            self.gap *= _SPEED_UP ** min(streaks, 4)

    def note_refused(self, now: float, pause: float) -> None:
        if self._refused_at is None:
            self._refused_gap, self._paused = self.gap, 0.0
        else:  # twice in a row, so the speed-up was not the cause
            self._gap_before_speed_up = None
        self._refused_at = now
        self._paused += pause
        if self._gap_before_speed_up:
            self._streak_to_speed_up = min(4 * self._streak_to_speed_up, 256)

    def next_gap(self, now: float) -> float:
        """Worked out after the pause, since accepted requests come back later than refused ones."""
        if self._refused_at is not None:
            recent = [sent_at for sent_at in self._accepted if sent_at > self._accepted[-1] - _WINDOW_SECONDS]
            accepted = (now - min(recent)) / len(recent) if recent else min(now - self._refused_at, 1.0)
            # A limit can be no slower than the pause that cleared it. Beyond that, vera was merely idle.
            learnt = max(
                min(accepted, self._paused, _WINDOW_SECONDS) * _MARGIN, self._refused_gap * _SLOW_DOWN
            )
            self.gap = self._gap_before_speed_up or learnt
        return self.gap
