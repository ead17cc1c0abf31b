"""What OAuth needs from the database."""

from typing import Protocol


class Records(Protocol):
    """What OAuth remembers of one server, shared by all replicas. Every method blocks."""

    def exist(self) -> bool: ...

    def clear(self) -> None: ...

    def get(self, key: str) -> str | None: ...

    def swap(self, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool: ...
