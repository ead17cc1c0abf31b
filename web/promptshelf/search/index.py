"""The index: one writer at a time, and any number of searching threads."""

import threading
from collections.abc import Collection, Iterable, Mapping
from itertools import islice

from tantivy import Query as Clause

from promptshelf.search import facets, fusion, ranking, schema, similarity
from promptshelf.search.browse_order import BrowseOrder, deprecated_last
from promptshelf.search.highlight import Highlighter
from promptshelf.search.meaning import Meaning
from promptshelf.search.model import MAX_QUERY_LENGTH, Document, Query, QueryTooLong, Results
from promptshelf.search.planner import Plan, Planner
from promptshelf.search.ranking import UseRanking
from promptshelf.search.similarity import Neighbours
from promptshelf.search.snapshot import (
    IndexedPrompt,
    ServerPrompts,
    Snapshot,
    among,
    group_by_server,
)
from promptshelf.search.writer import Writer


class SearchIndex:
    def __init__(self) -> None:
        self.meaning: Meaning | None = None
        self._writer = Writer()
        self._writing = threading.Lock()
        self._counts: Mapping[str, int] = {}
        self._uses: UseRanking | None = None

    def update(self, documents: Iterable[Document], removed: Collection[str] = ()) -> None:
        """Removes, then adds or replaces by id. If `documents` raises, nothing changes."""
        with self._writing:
            gone = self._writer.snapshot.find(removed)
            written = self._writer.commit(documents, removed)
            if self.meaning:
                self.meaning.forget(gone)
                self.meaning.expect(written)
        self._uses = None  # lets go of the previous snapshot

    def add_meaning(self, meaning: Meaning) -> None:
        """From now on searches use it, and it is told of every prompt that needs a vector."""
        with self._writing:
            meaning.expect(list(self._writer.snapshot.prompts.values()))
            self.meaning = meaning

    def count_unembedded(self, visible: frozenset[str]) -> int:
        if self.meaning:
            return self.meaning.count_pending(visible)
        return self._writer.snapshot.size(visible)

    def kinds(self, visible: frozenset[str]) -> set[str]:
        by_server = self._writer.snapshot.by_server
        return {kind for id in by_server.keys() & visible for kind in by_server[id].by_kind}

    def set_uses(self, uses: Mapping[str, int]) -> None:
        if uses != self._counts:
            self._counts = dict(uses)

    def is_used(self, id: str) -> bool:
        return id in self._counts

    def search(self, query: Query) -> Results:
        if len(query.text) > MAX_QUERY_LENGTH:
            raise QueryTooLong
        if query.text.strip():
            return _find(self._current(), self.meaning, query)
        return _browse(self._current(), query)

    def similar(self, document: Document, visible: frozenset[str], limit: int = 5) -> Neighbours:
        return similarity.neighbours(self._writer.snapshot, self.meaning, document, visible, limit)

    def _current(self) -> UseRanking:
        uses, snapshot, counts = self._uses, self._writer.snapshot, self._counts
        if uses is None or uses.snapshot is not snapshot or uses.counts is not counts:
            uses = self._uses = UseRanking(snapshot, counts)
        return uses


def _find(uses: UseRanking, meaning: Meaning | None, query: Query) -> Results:
    snapshot = uses.snapshot
    scope = _scope(snapshot, query)
    is_word = meaning.model.knows if meaning else lambda _: False
    plan = Planner(snapshot, query.visible, is_word).plan(query.text.strip())
    if meaning:
        plan = fusion.fuse(plan, meaning, snapshot, query, scope)
    counts = facets.of_matches(snapshot, schema.narrowed(plan.match, scope), query)
    total, filters = counts.total(query), scope + snapshot.filters(query.filters)
    ids = []
    if query.offset < (end := min(query.end, total)):
        ids = [prompt.id for prompt in _ranked(uses, query, plan, filters, end)[query.offset :]]
    partial = total > 0 and not snapshot.count(schema.narrowed(plan.complete, filters))
    return Results(ids, total, *counts, plan.correction, partial, plan.highlighter)


def _ranked(
    uses: UseRanking, query: Query, plan: Plan, filters: list[Clause], count: int
) -> list[IndexedPrompt]:
    """Deprecated prompts come last, except in an order by name or by date."""
    ids = [id for server in uses.snapshot.by_server.values() for id in server.deprecated]
    if not ids or query.sort in ("name", "changed"):
        return _sorted(uses, query, plan, filters, count)
    deprecated = among(ids)
    current = Clause.all_query().and_must_not_match(deprecated)
    found = _sorted(uses, query, plan, [*filters, current], count)
    if room := count - len(found):
        found += _sorted(uses, query, plan, [*filters, deprecated], room)
    return found


def _sorted(
    uses: UseRanking, query: Query, plan: Plan, filters: list[Clause], count: int
) -> list[IndexedPrompt]:
    matches = schema.narrowed(plan.match, filters)
    match query.sort:
        case "best":
            return ranking.by_relevance(uses, plan, filters, count)
        case "used":
            return ranking.by_use(uses, matches, count)
        case "changed":
            return ranking.by_change(uses.snapshot, matches, count)
        case "name":
            return ranking.by_name(uses.snapshot, matches, count)


def _browse(uses: UseRanking, query: Query) -> Results:
    snapshot = uses.snapshot
    by_server = (
        snapshot.by_server if query.only is None else group_by_server(snapshot.find(query.only))
    )
    by_server = {id: listed for id, listed in by_server.items() if id in query.visible}
    counts = facets.of_listed(snapshot, by_server, query)
    total = counts.total(query)
    ids = []
    if query.offset < (end := min(query.end, total)):
        ids = [
            prompt.id for prompt in islice(_listed(uses, query, by_server, end), query.offset, end)
        ]
    return Results(ids, total, *counts, None, False, Highlighter())


def _listed(
    uses: UseRanking, query: Query, by_server: Mapping[str, ServerPrompts], count: int
) -> Iterable[IndexedPrompt]:
    match query.sort:
        case "best" if query.order:
            return BrowseOrder(by_server, query, uses).as_given()
        case "best":
            return deprecated_last(BrowseOrder(by_server, query, uses).for_discovery())
        case "used":
            return deprecated_last(BrowseOrder(by_server, query, uses).by_use())
        case "changed":
            return BrowseOrder(by_server, query, uses).by_change()
        case "name":  # only tantivy holds the titles
            snapshot = uses.snapshot
            filters = _scope(snapshot, query) + snapshot.filters(query.filters)
            return ranking.by_name(snapshot, schema.narrowed(Clause.all_query(), filters), count)


def _scope(snapshot: Snapshot, query: Query) -> list[Clause]:
    only = [] if query.only is None else [among(query.only)]
    return snapshot.visibility(query.visible) + only
