"""The index: one writer at a time, and any number of searching threads."""

from collections.abc import Iterable, Mapping
from itertools import islice

from tantivy import Query as Clause

from promptshelf.search import facets, ranking, schema, similarity
from promptshelf.search.browse_order import BrowseOrder
from promptshelf.search.highlight import Highlighter
from promptshelf.search.model import MAX_QUERY_LENGTH, Document, Query, QueryTooLong, Results
from promptshelf.search.planner import Plan, Planner
from promptshelf.search.ranking import UseRanking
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
        self._writer = Writer()
        self._counts: Mapping[str, int] = {}
        self._uses: UseRanking | None = None

    def update(self, documents: Iterable[Document], removed: Iterable[str] = ()) -> None:
        """Removes, then adds or replaces by id. If `documents` raises, nothing changes."""
        self._writer.commit(documents, removed)
        self._uses = None  # lets go of the previous snapshot

    def set_uses(self, uses: Mapping[str, int]) -> None:
        if uses != self._counts:
            self._counts = dict(uses)

    def is_used(self, id: str) -> bool:
        return id in self._counts

    def search(self, query: Query) -> Results:
        if len(query.text) > MAX_QUERY_LENGTH:
            raise QueryTooLong
        return (_find if query.text.strip() else _browse)(self._current(), query)

    def similar(self, document: Document, visible: frozenset[str], limit: int = 5) -> list[str]:
        return similarity.similar(self._writer.snapshot, document, visible, limit)

    def _current(self) -> UseRanking:
        uses, snapshot, counts = self._uses, self._writer.snapshot, self._counts
        if uses is None or uses.snapshot is not snapshot or uses.counts is not counts:
            uses = self._uses = UseRanking(snapshot, counts)
        return uses


def _find(uses: UseRanking, query: Query) -> Results:
    snapshot = uses.snapshot
    plan = Planner(snapshot, snapshot.visibility(query.visible)).plan(query.text.strip())
    scope = _scope(snapshot, query)
    counts = facets.of_matches(snapshot, schema.narrowed(plan.match, scope), query)
    total = counts.total(query)
    ids = []
    if query.offset < (end := min(query.end, total)):
        ranked = _ranked(uses, query, plan, scope + _filters(snapshot, query), end)
        ids = [prompt.id for prompt in ranked[query.offset :]]
    return Results(ids, total, *counts, plan.correction, plan.partial, plan.highlighter)


def _ranked(
    uses: UseRanking, query: Query, plan: Plan, filters: list[Clause], count: int
) -> list[IndexedPrompt]:
    matches = schema.narrowed(plan.match, filters)
    match query.sort:
        case "best":
            tiers = (schema.narrowed(tier, filters) for tier in plan.tiers())
            return ranking.by_relevance(uses, tiers, count)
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
        case "best":
            return BrowseOrder(by_server, query, uses).for_discovery()
        case "used":
            return BrowseOrder(by_server, query, uses).by_use()
        case "changed":
            return BrowseOrder(by_server, query, uses).by_change()
        case "name":  # only tantivy holds the titles
            snapshot = uses.snapshot
            filters = _scope(snapshot, query) + _filters(snapshot, query)
            return ranking.by_name(snapshot, schema.narrowed(Clause.all_query(), filters), count)


def _scope(snapshot: Snapshot, query: Query) -> list[Clause]:
    only = [] if query.only is None else [among(query.only)]
    return snapshot.visibility(query.visible) + only


def _filters(snapshot: Snapshot, query: Query) -> list[Clause]:
    server = snapshot.filter_by("server", query.server_id)
    return server + snapshot.filter_by("tag", query.tag)
