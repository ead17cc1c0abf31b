"""Splits work into transactions that are short enough not to hold up other writers."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

ROWS_PER_TRANSACTION = 1000


def batches(items: Sequence[T], size: int = ROWS_PER_TRANSACTION) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
