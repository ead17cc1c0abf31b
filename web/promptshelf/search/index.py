"""The index: one writer at a time, and any number of searching threads."""

from collections.abc import Iterable, Mapping
from itertools import islice

import tantivy
from tantivy import Query as Clause

from promptshelf.search import browsing, facets, ranking, schema, similarity, writing
from promptshelf.search.highlight import Highlighter
from promptshelf.search.model import MAX_QUERY_LENGTH, Document, Query, QueryTooLong, Results
from promptshelf.search.plan import Planner
from promptshelf.search.ranking import Uses
from promptshelf.search.snapshot import Entry, Labels, Snapshot, among, shelve
from promptshelf.search.text import ANALYZER


class SearchIndex:
    def __init__(self) -> None:
        self._index = tantivy.Index(schema.SCHEMA)
        self._index.register_tokenizer(schema.TOKENIZER, ANALYZER)
        self._index.config_reader(reload_policy="manual")
        self._snapshot = Snapshot(self._index.searcher(), Labels())
        self._counts: Mapping[str, int] = {}
        self._uses = Uses(self._snapshot, self._counts)

    def update(self, documents: Iterable[Document], removed: Iterable[str] = ()) -> None:
        """Removes, then adds or replaces by id. Searches see all of it on return, or none."""
        self._snapshot = writing.commit(self._index, self._snapshot, documents, removed)
        self._current()  # lets go of the previous snapshot

    def set_uses(self, uses: Mapping[str, int]) -> None:
        if uses != self._counts:
            self._counts = dict(uses)

    def search(self, query: Query) -> Results:
        if len(query.text) > MAX_QUERY_LENGTH:
            raise QueryTooLong
        return (_find if query.text.strip() else _browse)(self._current(), query)

    def similar(self, document: Document, visible: frozenset[str], limit: int = 5) -> list[str]:
        return similarity.similar(self._snapshot, document, visible, limit)

    def _current(self) -> Uses:
        uses = self._uses
        if uses.snapshot is not self._snapshot or uses.counts is not self._counts:
            uses = self._uses = Uses(self._snapshot, self._counts)
        return uses


def _find(uses: Uses, query: Query) -> Results:
    snapshot = uses.snapshot
    plan = Planner(snapshot, snapshot.visibility(query.visible)).plan(query.text.strip())
    match = schema.narrowed(plan.match, _scope(snapshot, query))
    counts = facets.of_matches(snapshot, match, query)
    total = counts.total(query)
    ids = []
    if query.offset < (end := min(query.end, total)):
        match = schema.narrowed(match, _filters(snapshot, query))
        ids = [entry.id for entry in _sorted(uses, query, match, plan.scores, end)[query.offset :]]
    return Results(ids, total, *counts, plan.correction, plan.partial, plan.highlighter)


def _browse(uses: Uses, query: Query) -> Results:
    snapshot = uses.snapshot
    shelves = snapshot.shelves if query.only is None else shelve(snapshot.find(query.only))
    shelves = {id: shelf for id, shelf in shelves.items() if id in query.visible}
    counts = facets.of_shelves(snapshot, shelves, query)
    total = counts.total(query)
    entries: Iterable[Entry]
    if query.offset >= (end := min(query.end, total)):
        entries = []
    elif query.sort == "best":
        chosen = shelves if query.server_id is None else {query.server_id: shelves[query.server_id]}
        entries = islice(browsing.discover(chosen, query, uses), query.offset, end)
    else:
        match = schema.all_of(
            _scope(snapshot, query) + _filters(snapshot, query) or [Clause.all_query()]
        )
        entries = _sorted(uses, query, match, [], end)[query.offset :]
    return Results([entry.id for entry in entries], total, *counts, None, False, Highlighter())


def _sorted(uses: Uses, query: Query, match: Clause, scores: list[Clause], end: int) -> list[Entry]:
    match query.sort:
        case "best":
            return ranking.by_relevance(uses, schema.scored(match, scores), end)
        case "used":
            return ranking.by_use(uses, match, end)
        case "changed":
            return ranking.by_change(uses.snapshot, match, end)
        case "name":
            return ranking.by_name(uses.snapshot, match, end)


def _scope(snapshot: Snapshot, query: Query) -> list[Clause]:
    only = [] if query.only is None else [among(query.only)]
    return snapshot.visibility(query.visible) + only


def _filters(snapshot: Snapshot, query: Query) -> list[Clause]:
    server = snapshot.label_filter("server", query.server_id)
    return server + snapshot.label_filter("tag", query.tag)
