"""The order of the catalog when nobody has typed anything."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from promptshelf.search.model import Query
from promptshelf.search.ranking import Uses
from promptshelf.search.snapshot import Card, Drawer

_LEADERS_PER_SERVER = 10


class Lineup:
    """The prompts on some drawers that pass a query's filters. Every order is lazy."""

    def __init__(self, drawers: Mapping[str, Drawer], query: Query, uses: Uses) -> None:
        self._query = query
        self._uses = uses
        self._lists = {
            server_id: cards
            for server_id, drawer in drawers.items()
            if query.server_id in (None, server_id) and (cards := drawer.having(query.tag))
        }

    def for_discovery(self) -> Iterator[Card]:
        """Starred, then most used, then the servers in turns, each with its newest."""
        seen: set[str] = set()
        starred = self._listed(self._uses.snapshot.find(self._query.starred))
        yield from _unseen(sorted(starred, key=self._uses.order), seen)
        yield from _unseen(_leaders(self._listed(self._uses.ranked)), seen)
        servers = sorted(self._lists, key=lambda server_id: self._lists[server_id][0])
        yield from _in_turns(_unseen(self._queue(server_id), seen) for server_id in servers)

    def by_use(self) -> Iterator[Card]:
        return _unseen(chain(self._listed(self._uses.ranked), self.by_change()), set())

    def by_change(self) -> Iterator[Card]:
        yield from heapq.merge(*self._lists.values())

    def _queue(self, server_id: str) -> Iterator[Card]:
        return chain(self._listed(self._uses.by_server.get(server_id, ())), self._lists[server_id])

    def _listed(self, cards: Iterable[Card]) -> Iterator[Card]:
        tag, only = self._query.tag, self._query.only
        return (
            card
            for card in cards
            if card.server_id in self._lists
            and (tag is None or tag in card.tags)
            and (only is None or card.id in only)
        )


def _leaders(used: Iterable[Card]) -> Iterator[Card]:
    """One busy server must not fill the first page; its other prompts wait for their turns."""
    taken: Counter[str] = Counter()
    for card in used:
        taken[card.server_id] += 1
        if taken[card.server_id] <= _LEADERS_PER_SERVER:
            yield card


def _unseen(cards: Iterable[Card], seen: set[str]) -> Iterator[Card]:
    for card in cards:
        if card.id not in seen:
            seen.add(card.id)
            yield card


def _in_turns(queues: Iterable[Iterator[Card]]) -> Iterator[Card]:
    while queues:
        unfinished = []
        for queue in queues:
            if card := next(queue, None):
                unfinished.append(queue)
                yield card
        queues = unfinished
