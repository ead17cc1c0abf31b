"""Usage figures, from the daily totals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from sqlalchemy import ColumnElement, bindparam, exists, func
from sqlmodel import Session, col, select

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.listing import batches
from promptshelf.catalog.shelf import Shelf
from promptshelf.catalog.usage_counter import RECENT_DAYS, USES, Event, first_day
from promptshelf.store.tables import Prompt, Usage

_DAYS_PER_TREND_POINT = 3
_LIST_LENGTH = 10


@dataclass
class Totals:
    events: Counter[str] = field(default_factory=Counter)
    microseconds: int = 0

    @property
    def counts(self) -> dict[str, int]:
        names = ("views", "previews", "copies", "invocations", "errors")
        return {name: self.events[event] for name, event in zip(names, Event, strict=True)}

    @property
    def uses(self) -> int:
        return sum(self.events[event] for event in USES)

    @property
    def errors(self) -> int:
        return self.events[Event.ERROR]

    @property
    def renders(self) -> int:
        return self.events[Event.PREVIEW] + self.events[Event.INVOCATION]

    @property
    def latency_ms(self) -> float | None:
        """The mean over successful renders."""
        return round(self.microseconds / self.renders / 1000, 1) if self.renders else None


@dataclass(frozen=True)
class PromptUsage:
    """Only `days` is limited to the period."""

    totals: Totals
    days: dict[date, Totals]
    versions: dict[int, Totals]
    clients: dict[str, Totals]


@dataclass(frozen=True)
class Overview:
    totals: Totals
    days: dict[date, Totals]
    most_used: list[tuple[Entry, Totals]]
    failing: list[tuple[Entry, Totals]]
    unused: list[Entry]
    unused_count: int


def of_prompt(shelf: Shelf, entry: Entry, days: int) -> PromptUsage:
    own = col(Usage.prompt_id) == entry.id
    with shelf.db.read() as session:
        versions = _totals_by(session, Usage.version, own)
        clients = _totals_by(session, Usage.client, own, col(Usage.client) != "")
        by_day = _by_day(session, days, own)
    newest_first = dict(sorted(versions.items(), reverse=True))
    busiest_first = dict(sorted(clients.items(), key=lambda item: -item[1].uses))
    return PromptUsage(_sum(versions), by_day, newest_first, busiest_first)


def overview(shelf: Shelf, days: int) -> Overview:
    is_used = exists().where(
        col(Usage.prompt_id) == Prompt.id, _since(days), col(Usage.event).in_(USES)
    )
    unused = col(Prompt.server_id).in_(shelf.searchable), ~col(Prompt.removed), ~is_used
    oldest_unused = select(Prompt.id).where(*unused).order_by(col(Prompt.changed_at), Prompt.id)
    with shelf.db.read() as session:
        by_day = _by_day(session, days, _visible(shelf))
        by_prompt = _totals_by(session, Usage.prompt_id, _since(days), _visible(shelf))
        unused_count = session.exec(select(func.count()).select_from(Prompt).where(*unused)).one()
        unused_ids = session.exec(oldest_unused.limit(_LIST_LENGTH)).all()

    def leaders(figure: str) -> list[tuple[Entry, Totals]]:
        ranked = +Counter({id: getattr(totals, figure) for id, totals in by_prompt.items()})
        entries = shelf.entries([id for id, _ in ranked.most_common(_LIST_LENGTH)])
        return [(entry, by_prompt[entry.id]) for entry in entries]

    unused_entries = shelf.entries(unused_ids)
    return Overview(
        _sum(by_day), by_day, leaders("uses"), leaders("errors"), unused_entries, unused_count
    )


def per_prompt(shelf: Shelf, days: int) -> list[tuple[Entry, Totals]]:
    """Every prompt with any activity in the period, most used first."""
    with shelf.db.read() as session:
        totals = _totals_by(session, Usage.prompt_id, _since(days), _visible(shelf))
    ranked = sorted(totals, key=lambda id: (-totals[id].uses, id))
    return [(entry, totals[entry.id]) for ids in batches(ranked) for entry in shelf.entries(ids)]


def per_server(shelf: Shelf) -> dict[str, Totals]:
    """For all time, by server id."""
    with shelf.db.read() as session:
        totals = _totals_by(session, Usage.server_id, _visible(shelf))
    return {id: totals.get(id, Totals()) for id in shelf.servers}


_RECENT_USES = select(col(Usage.prompt_id), col(Usage.day), col(Usage.count)).where(
    col(Usage.prompt_id).in_(bindparam("ids", expanding=True)),
    Usage.day >= bindparam("start"),
    col(Usage.event).in_(USES),
)


def trends(shelf: Shelf, prompt_ids: Sequence[str]) -> dict[str, list[int]]:
    """Recent uses of each prompt, a few days to a point."""
    start, points = first_day(RECENT_DAYS), RECENT_DAYS // _DAYS_PER_TREND_POINT
    found = {id: [0] * points for id in prompt_ids}
    if used := [id for id in prompt_ids if shelf.mirror.index.is_used(id)]:
        for id, day, uses in shelf.db.rows(_RECENT_USES, ids=used, start=start):
            found[id][min((day - start).days // _DAYS_PER_TREND_POINT, points - 1)] += uses
    return found


def _visible(shelf: Shelf) -> ColumnElement[bool]:
    return col(Usage.server_id).in_(shelf.servers)


def _since(days: int) -> ColumnElement[bool]:
    return col(Usage.day) >= first_day(days)


def _by_day(session: Session, days: int, which: ColumnElement[bool]) -> dict[date, Totals]:
    totals = _totals_by(session, Usage.day, _since(days), which)
    period = (first_day(days) + timedelta(days=n) for n in range(days))
    return {day: totals.get(day, Totals()) for day in period}


def _totals_by(session: Session, key: Any, *where: ColumnElement[bool]) -> dict[Any, Totals]:
    sums = select(key, Usage.event, func.sum(Usage.count), func.sum(Usage.microseconds))
    totals: defaultdict[Any, Totals] = defaultdict(Totals)
    for value, event, count, time in session.exec(sums.where(*where).group_by(key, Usage.event)):
        totals[value].events[event] = int(count)
        totals[value].microseconds += int(time)
    return dict(totals)


def _sum(parts: dict[Any, Totals]) -> Totals:
    events: Counter[str] = sum((part.events for part in parts.values()), Counter())
    return Totals(events, sum(part.microseconds for part in parts.values()))
