"""Limits how often one caller may do something, on this replica."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable

from promptshelf.errors import TooOften

MAX_CALLERS = 10_000


class RateLimit:
    """A minute's allowance can be spent at once, and comes back evenly. For the event loop only."""

    def __init__(
        self, per_minute: int, of_what: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._per_minute = per_minute
        self._of_what = of_what
        self._clock = clock
        self._allowances: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def spend(self, caller: str) -> None:
        moment, per_second = self._clock(), self._per_minute / 60
        left, since = self._allowances.pop(caller, (self._per_minute, moment))
        left = min(self._per_minute, left + (moment - since) * per_second)
        self._allowances[caller] = (left - 1 if left >= 1 else left, moment)
        if len(self._allowances) > MAX_CALLERS:
            self._allowances.popitem(last=False)
        if left < 1:
            wait = math.ceil((1 - left) / per_second)
            raise TooOften(
                f"That is over the limit of {self._per_minute:,} {self._of_what} a minute; "
                f"try again in {wait} s.",
                wait,
            )
