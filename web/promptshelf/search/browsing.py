"""The order of the catalog when nobody has typed anything."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from promptshelf.search.model import Query
from promptshelf.search.ranking import Uses
from promptshelf.search.snapshot import Entry, Shelf

_LEADERS_PER_SERVER = 10


class Listing:
    """The prompts on some shelves that pass a query's filters. Every order is lazy."""

    def __init__(self, shelves: Mapping[str, Shelf], query: Query, uses: Uses) -> None:
        self._query = query
        self._uses = uses
        self._lists = {
            server_id: entries
            for server_id, shelf in shelves.items()
            if query.server_id in (None, server_id) and (entries := shelf.having(query.tag))
        }

    def for_discovery(self) -> Iterator[Entry]:
        """Starred, then most used, then the servers in turns, each with its newest."""
        seen: set[str] = set()
        starred = self._listed(self._uses.snapshot.find(self._query.starred))
        yield from _unseen(sorted(starred, key=self._uses.order), seen)
        yield from _unseen(_leaders(self._listed(self._uses.ranked)), seen)
        servers = sorted(self._lists, key=lambda server_id: self._lists[server_id][0])
        yield from _in_turns(_unseen(self._queue(server_id), seen) for server_id in servers)

    def by_use(self) -> Iterator[Entry]:
        return _unseen(chain(self._listed(self._uses.ranked), self.by_change()), set())

    def by_change(self) -> Iterator[Entry]:
        yield from heapq.merge(*self._lists.values())

    def _queue(self, server_id: str) -> Iterator[Entry]:
        return chain(self._listed(self._uses.by_server.get(server_id, ())), self._lists[server_id])

    def _listed(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        tag, only = self._query.tag, self._query.only
        return (
            entry
            for entry in entries
            if entry.server_id in self._lists
            and (tag is None or tag in entry.tags)
            and (only is None or entry.id in only)
        )


def _leaders(used: Iterable[Entry]) -> Iterator[Entry]:
    """One busy server must not fill the first page; its other prompts wait for their turns."""
    taken: Counter[str] = Counter()
    for entry in used:
        taken[entry.server_id] += 1
        if taken[entry.server_id] <= _LEADERS_PER_SERVER:
            yield entry


def _unseen(entries: Iterable[Entry], seen: set[str]) -> Iterator[Entry]:
    for entry in entries:
        if entry.id not in seen:
            seen.add(entry.id)
            yield entry


def _in_turns(queues: Iterable[Iterator[Entry]]) -> Iterator[Entry]:
    while queues:
        unfinished = []
        for queue in queues:
            if entry := next(queue, None):
                unfinished.append(queue)
                yield entry
        queues = unfinished
