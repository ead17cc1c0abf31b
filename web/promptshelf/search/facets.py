"""Counts for the server and tag filters. Each ignores its own filter and obeys the other."""

import heapq
from collections.abc import Mapping
from typing import NamedTuple

from tantivy import Query as Clause

from promptshelf.search import schema
from promptshelf.search.model import Query
from promptshelf.search.snapshot import ServerPrompts, Snapshot, count_tags

_MOST_TAGS = 50


class Facets(NamedTuple):
    servers: dict[str, int]
    tags: dict[str, int]

    def total(self, query: Query) -> int:
        if query.server_id is None:
            return sum(self.servers.values())
        return self.servers.get(query.server_id, 0)


def of_listed(snapshot: Snapshot, by_server: Mapping[str, ServerPrompts], query: Query) -> Facets:
    servers = {
        id: count for id, listed in by_server.items() if (count := len(listed.having(query.tag)))
    }
    if query.server_id is not None:
        chosen = [by_server[query.server_id]] if query.server_id in by_server else []
        return Facets(servers, _most_frequent(count_tags(chosen)))
    if query.only is not None:
        return Facets(servers, _most_frequent(count_tags(by_server.values())))
    return Facets(servers, _most_frequent(snapshot.tag_counts(query.visible)))


def of_matches(snapshot: Snapshot, match: Clause, query: Query) -> Facets:
    if query.server_id is None and query.tag is None:
        servers, tags = _aggregate(snapshot, match, "server", "tag")
    else:
        tagged = schema.narrowed(match, snapshot.filter_by("tag", query.tag))
        on_server = schema.narrowed(match, snapshot.filter_by("server", query.server_id))
        [servers] = _aggregate(snapshot, tagged, "server")
        [tags] = _aggregate(snapshot, on_server, "tag")
    return Facets(servers, _most_frequent(tags))


def _aggregate(snapshot: Snapshot, match: Clause, *fields: str) -> list[dict[str, int]]:
    names = snapshot.numbers.names
    size = len(names) + 1  # with a smaller size, tantivy's counts are approximate
    request = {field: {"terms": {"field": field, "size": size}} for field in fields}
    answer = snapshot.searcher.aggregate(match, request)
    return [
        {names[int(bucket["key"])]: bucket["doc_count"] for bucket in answer[field]["buckets"]}
        for field in fields
    ]


def _most_frequent(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(heapq.nsmallest(_MOST_TAGS, counts.items(), key=lambda item: (-item[1], item[0])))
