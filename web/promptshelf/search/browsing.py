"""The order of the catalog when nobody has typed anything."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from promptshelf.search.model import Query
from promptshelf.search.ranking import Uses
from promptshelf.search.snapshot import Entry, Shelf

_LEADERS_PER_SERVER = 10


def discover(shelves: Mapping[str, Shelf], query: Query, uses: Uses) -> Iterator[Entry]:
    """Starred, then most used, then the servers in turns, each with its newest."""

    def wanted(entry: Entry) -> bool:
        return (
            entry.server_id in shelves
            and (query.tag is None or query.tag in entry.tags)
            and (query.only is None or entry.id in query.only)
        )

    def queue(server_id: str) -> Iterator[Entry]:
        used = filter(wanted, uses.by_server.get(server_id, ()))
        return _unseen(chain(used, shelves[server_id].having(query.tag)), seen)

    seen: set[str] = set()
    starred = filter(wanted, uses.snapshot.find(query.starred))
    yield from _unseen(sorted(starred, key=lambda entry: (-uses.of(entry), entry)), seen)
    yield from _unseen(_leaders(filter(wanted, uses.ranked)), seen)
    newest = sorted(each[0] for shelf in shelves.values() if (each := shelf.having(query.tag)))
    yield from _in_turns(queue(entry.server_id) for entry in newest)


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
