"""Counts for the server, tag, kind and owner filters. Each ignores its own and obeys the rest."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tantivy import Query as Clause

from promptshelf.search import schema
from promptshelf.search.model import Query
from promptshelf.search.snapshot import Snapshot, filters_for


class Facets(NamedTuple):
    servers: Mapping[str, int]
    tags: Mapping[str, int]
    kinds: Mapping[str, int]
    owners: Mapping[str, int]

    def total(self, query: Query) -> int:
        if query.server_id is None:
            return sum(self.servers.values())
        return self.servers.get(query.server_id, 0)


def of_matches(snapshot: Snapshot, match: Clause, query: Query) -> Facets:
    chosen = {field: name for field, name in query.filters.items() if name is not None}
    counts: dict[str, dict[str, int]] = {}
    # The fields without a filter all count the same prompts, so one pass does for them.
    for fields in ([each for each in query.filters if each not in chosen], *([f] for f in chosen)):
        others = {field: name for field, name in chosen.items() if field not in fields}
        counts |= _aggregate(snapshot, schema.narrowed(match, filters_for(others)), fields)
    return Facets(counts["server"], counts["tag"], counts["kind"], counts["owner"])


def _aggregate(snapshot: Snapshot, match: Clause, fields: list[str]) -> dict[str, dict[str, int]]:
    request = {field: schema.counting(field) for field in fields if field in snapshot.used_filters}
    answer = snapshot.searcher.aggregate(match, request) if request else {}
    buckets: dict[str, list[Any]] = {
        field: answer[field]["buckets"] if field in request else [] for field in fields
    }
    return {field: {each["key"]: each["doc_count"] for each in buckets[field]} for field in fields}
