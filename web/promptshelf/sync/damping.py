"""Holds back changes that may not last: a prompt that has just vanished, or that keeps changing."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping

from cachetools import TTLCache

REMOVAL_SECONDS = 5
LONGEST_REMOVAL_SECONDS = 60
STEADY_SECONDS = 60

# A prompt is flapping if, within the window, it returns to one state this often, or has this many.
_WINDOW_SECONDS = 600
_RETURNS, _CHANGES = 2, 30
_MOST_PROMPTS = 200_000


class RemovalDelay:
    """A `git checkout` deletes files before it writes them, and a server can list nothing once."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._absent_since: dict[str, float] = {}
        self._unchanged_since = 0.0

    @property
    def is_waiting(self) -> bool:
        return bool(self._absent_since)

    def confirmed(self, absent: Iterable[str]) -> list[str]:
        """Those that have stayed away while the list stood still, or for very long."""
        now = self._clock()
        since = {id: self._absent_since.get(id, now) for id in absent}
        if since.keys() != self._absent_since.keys():
            self._unchanged_since = now
        is_settled = now - self._unchanged_since >= REMOVAL_SECONDS
        waiting = {
            id: t for id, t in since.items() if not is_settled and now - t < LONGEST_REMOVAL_SECONDS
        }
        self._absent_since = waiting
        return [id for id in since if id not in waiting]


class FlapDamper:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._recorded: TTLCache[str, deque[tuple[float, int]]] = TTLCache(
            _MOST_PROMPTS, _WINDOW_SECONDS, clock
        )
        self._held: dict[str, tuple[int, float]] = {}  # the state, and since when it has been seen

    @property
    def held(self) -> set[str]:
        return set(self._held)

    def admitted(self, changes: Mapping[str, Hashable]) -> set[str]:
        """Of every prompt that differs from what is stored, with its new state: those to record."""
        now, held = self._clock(), {}
        for id, state in zip(changes, map(hash, changes.values()), strict=True):
            recent = self._recorded.get(id) or deque(maxlen=_CHANGES)
            states = [each for moment, each in recent if now - moment < _WINDOW_SECONDS]
            last_state, since = self._held.get(id, (state, now))
            since = since if last_state == state else now
            is_flapping = states.count(state) >= _RETURNS or len(states) >= _CHANGES
            if is_flapping and now - since < STEADY_SECONDS:
                held[id] = state, since
            else:
                recent.append((now, state))
                self._recorded[id] = recent
        self._held = held
        return changes.keys() - held.keys()


class Damping:
    """One server's. A refresh that someone asked for records everything at once."""

    def __init__(self) -> None:
        self.removals = RemovalDelay()
        self.listings = FlapDamper()
        self.texts = FlapDamper()
        self._warn_until = 0.0

    @property
    def seconds_to_next_look(self) -> float | None:
        if self.removals.is_waiting:
            return REMOVAL_SECONDS
        return STEADY_SECONDS if self.listings.held or self.texts.held else None

    def warnings(self) -> list[str]:
        if self.listings.held or self.texts.held:
            self._warn_until = time.monotonic() + _WINDOW_SECONDS
        if time.monotonic() >= self._warn_until:
            return []
        return [
            "Some prompts keep changing back and forth, so a change to one is recorded only once "
            "it has held for a minute. Are two releases of the server behind one address?"
        ]
