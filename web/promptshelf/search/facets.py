"""Counts for the server, tag, kind and owner filters. Each ignores its own and obeys the rest."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from tantivy import Query as Clause

from promptshelf.search import schema
from promptshelf.search.model import Query
from promptshelf.search.snapshot import ServerPrompts, Snapshot, count_tags, of_kind, of_owner


class Facets(NamedTuple):
    servers: Mapping[str, int]
    tags: Mapping[str, int]
    kinds: Mapping[str, int]
    owners: Mapping[str, int]

    def total(self, query: Query) -> int:
        if query.server_id is None:
            return sum(self.servers.values())
        return self.servers.get(query.server_id, 0)


def of_listed(snapshot: Snapshot, by_server: Mapping[str, ServerPrompts], query: Query) -> Facets:
    owners = _count_owners(of_kind(by_server, query.kind), query)
    by_server = of_owner(by_server, query.owner)
    fitting = of_kind(by_server, query.kind)
    servers = {id: n for id, listed in fitting.items() if (n := len(listed.having(query.tag)))}
    chosen = [id for id in by_server if query.server_id in (None, id)]
    if (query.server_id, query.kind, query.owner, query.only) == (None, None, None, None):
        tags = snapshot.tag_counts(query.visible)
    else:
        tags = count_tags(fitting[id] for id in chosen if id in fitting)
    kinds: Counter[str] = Counter()
    for id in chosen:
        for kind, listed in by_server[id].by_kind.items():
            kinds[kind] += len(listed.having(query.tag))
    return Facets(servers, tags, +kinds, owners)


def _count_owners(by_server: Mapping[str, ServerPrompts], query: Query) -> Counter[str]:
    owners: Counter[str] = Counter()
    for id, server in by_server.items():
        if query.server_id in (None, id):
            for owner, listed in server.by_owner.items():
                owners[owner] += len(listed.having(query.tag))
    return +owners


def of_matches(snapshot: Snapshot, match: Clause, query: Query) -> Facets:
    chosen = {field: name for field, name in query.filters.items() if name is not None}
    counts: dict[str, dict[str, int]] = {}
    # The fields without a filter all count the same prompts, so one pass does for them.
    for fields in ([each for each in query.filters if each not in chosen], *([f] for f in chosen)):
        others = {field: name for field, name in chosen.items() if field not in fields}
        counts |= _aggregate(snapshot, schema.narrowed(match, snapshot.filters(others)), fields)
    return Facets(counts["server"], counts["tag"], counts["kind"], counts["owner"])


def _aggregate(snapshot: Snapshot, match: Clause, fields: list[str]) -> dict[str, dict[str, int]]:
    names = snapshot.numbers.names
    size = len(names) + 1  # with a smaller size, tantivy's counts are approximate
    request = {field: {"terms": {"field": field, "size": size}} for field in fields}
    answer = snapshot.searcher.aggregate(match, request) if fields else {}
    return {
        field: {names[int(each["key"])]: each["doc_count"] for each in answer[field]["buckets"]}
        for field in fields
    }
