"""The order of the catalog when nobody has typed anything."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from tantivy import Query as Clause

from promptshelf.search import ranking, schema
from promptshelf.search.model import Query
from promptshelf.search.ranking import UseRanking
from promptshelf.search.snapshot import IndexedPrompt

_LEADERS_PER_SERVER = 10


class BrowseOrder:
    """Orders the prompts that pass a query's filters, lazily, so that a page reads only its own."""

    def __init__(
        self, query: Query, passing: Clause, servers: Iterable[str], uses: UseRanking
    ) -> None:
        """`servers` are the visible ones that have a prompt which passes the other filters."""
        self._query = query
        self._passing = passing
        self._servers = {id for id in servers if query.server_id in (None, id)}
        self._uses = uses
        self._snapshot = uses.snapshot

    def for_discovery(self) -> Iterator[IndexedPrompt]:
        """Starred, then most used, then the newest of each server in rotation."""
        seen: set[str] = set()
        starred = self._listed(self._snapshot.find(self._query.starred))
        yield from _unseen(sorted(starred, key=self._uses.order), seen)
        yield from _unseen(_capped_per_server(self._listed(self._uses.ranked)), seen)
        servers = sorted(self._servers, key=lambda id: (self._snapshot.servers[id].age, id))
        yield from _round_robin(_unseen(self._queue(server_id), seen) for server_id in servers)

    def as_given(self) -> Iterator[IndexedPrompt]:
        return self._listed(self._snapshot.find(self._query.order))

    def by_use(self) -> Iterator[IndexedPrompt]:
        newest = self._newest(self._passing, self._query.end)
        return _unseen(chain(self._listed(self._uses.ranked), newest), set())

    def _queue(self, server_id: str) -> Iterator[IndexedPrompt]:
        yield from self._listed(self._uses.by_server.get(server_id, ()))
        own = schema.all_of([schema.term("server", server_id), self._passing])
        yield from self._newest(own, self._query.end // len(self._servers) + 1)

    def _newest(self, clause: Clause, expected: int) -> Iterator[IndexedPrompt]:
        given, wanted = 0, min(expected, self._snapshot.searcher.num_docs)
        while True:
            prompts = ranking.by_change(self._snapshot, clause, wanted)
            yield from prompts[given:]
            if len(prompts) < wanted:
                return
            given, wanted = wanted, wanted * 3

    def _listed(self, prompts: Iterable[IndexedPrompt]) -> Iterator[IndexedPrompt]:
        tag, kind, only = self._query.tag, self._query.kind, self._query.only
        return (
            prompt
            for prompt in prompts
            if prompt.server_id in self._servers
            and (tag is None or tag in prompt.tags)
            and kind in (None, prompt.kind)
            and self._query.owner in (None, prompt.owner)
            and (only is None or prompt.id in only)
        )


def deprecated_last(prompts: Iterable[IndexedPrompt]) -> Iterator[IndexedPrompt]:
    held_back = []
    for prompt in prompts:
        if prompt.deprecated:
            held_back.append(prompt)
        else:
            yield prompt
    yield from held_back


def _capped_per_server(used: Iterable[IndexedPrompt]) -> Iterator[IndexedPrompt]:
    """Caps each server's most used prompts, so that one busy server cannot fill the first page."""
    taken: Counter[str] = Counter()
    for prompt in used:
        taken[prompt.server_id] += 1
        if taken[prompt.server_id] <= _LEADERS_PER_SERVER:
            yield prompt


def _unseen(prompts: Iterable[IndexedPrompt], seen: set[str]) -> Iterator[IndexedPrompt]:
    for prompt in prompts:
        if prompt.id not in seen:
            seen.add(prompt.id)
            yield prompt


def _round_robin(queues: Iterable[Iterator[IndexedPrompt]]) -> Iterator[IndexedPrompt]:
    while queues:
        unfinished = []
        for queue in queues:
            if prompt := next(queue, None):
                unfinished.append(queue)
                yield prompt
        queues = unfinished
