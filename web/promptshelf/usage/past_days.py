"""Remembers sums over the days before today, so that a report reads only today's rows."""

import secrets
import threading
from collections.abc import Callable, Hashable
from datetime import date, timedelta
from typing import Any, TypeVar

from cachetools import LRUCache
from sqlalchemy import func, select
from sqlalchemy.dialects.sqlite import Insert
from sqlmodel import Session, col

from promptshelf.catalog.view import CatalogView
from promptshelf.store.columns import now
from promptshelf.store.tables import ServerRow, SharedValueRow

T = TypeVar("T")

_SUMS_REMEMBERED = 24
_STAMP = "usage-of-past-days"
_LONGEST_COMMIT = timedelta(minutes=1)
# A server that takes another's name moves that one's counts to a new server row.
_STATE = select(
    select(col(SharedValueRow.value)).filter_by(name=_STAMP).scalar_subquery(),
    select(func.count()).select_from(ServerRow).scalar_subquery(),
)


class PastDays:
    def __init__(self) -> None:
        self._sums: LRUCache[Hashable, Any] = LRUCache(_SUMS_REMEMBERED)
        self._lock = threading.Lock()

    def sum(self, catalog: CatalogView, name: Hashable, compute: Callable[[Session], T]) -> T:
        """`name` says which sum it is, and up to which day. Do not change what is returned."""
        with self._lock, catalog.read() as session:
            key = name, frozenset(catalog.servers), *session.connection().execute(_STATE).one()
            if key not in self._sums:
                self._sums[key] = compute(session)
            found: T = self._sums[key]
            return found


def is_past(day: date) -> bool:
    """Or will be, by the time that a write which starts now has ended."""
    return day < (now() + _LONGEST_COMMIT).date()


def forgetting_sums(insert: Insert) -> Insert:
    """Given an insert of a shared value, the statement that makes every replica add up afresh."""
    stamp = {"value": secrets.token_hex(8)}
    return insert.values(name=_STAMP, **stamp).on_conflict_do_update(
        index_elements=["name"], set_=stamp
    )
