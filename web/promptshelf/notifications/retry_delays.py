"""How long a failed delivery waits, and for how long it is tried."""

from datetime import timedelta

TRIED_FOR = timedelta(days=3)
_LONGEST_DELAY_SECONDS = 3600
_LONGEST_PAUSE = timedelta(seconds=30)


def for_delivery(failures: int) -> timedelta:
    return timedelta(seconds=min(2 ** (failures - 1), _LONGEST_DELAY_SECONDS))


def for_webhook(failures: int) -> timedelta:
    """Shorter, so that one delivery which a receiver refuses does not hold back the others."""
    return min(for_delivery(failures), _LONGEST_PAUSE)
