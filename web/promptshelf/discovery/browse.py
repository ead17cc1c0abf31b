"""Searching and browsing the catalog."""

from dataclasses import dataclass, replace

from promptshelf.catalog import identity
from promptshelf.catalog.entry import Entry
from promptshelf.catalog.search_document import document_of
from promptshelf.catalog.view import CatalogView
from promptshelf.curation import collections, stars
from promptshelf.search import Query, Results, Sort
from promptshelf.search.highlight import Pieces
from promptshelf.usage import reports

PAGE_SIZE = 20
_DESCRIPTION_LENGTH = 300


@dataclass(frozen=True)
class Filters:
    q: str = ""
    server: str = ""  # its name
    tag: str = ""
    starred: bool = False
    collection: str = ""  # its slug
    sort: Sort = "best"


@dataclass(frozen=True)
class Row:
    entry: Entry
    title: Pieces
    summary: Pieces
    is_starred: bool
    trend: list[int]  # uses over the recent days


@dataclass(frozen=True)
class Page:
    rows: list[Row]
    results: Results
    number: int
    starred_count: int

    @property
    def last(self) -> int:
        return max(1, -(-self.results.total // PAGE_SIZE))


def find(
    catalog: CatalogView, filters: Filters, limit: int, offset: int
) -> tuple[int, list[Entry]]:
    """How many prompts match, and those in the window."""
    results = catalog.search(replace(_query(catalog, filters), limit=limit, offset=offset))
    return results.total, catalog.entries(results.ids)


def page(catalog: CatalogView, filters: Filters, number: int) -> Page:
    query = replace(_query(catalog, filters), limit=PAGE_SIZE, offset=(number - 1) * PAGE_SIZE)
    results = catalog.search(query)
    in_view = query.starred if query.only is None else query.starred & query.only
    starred = in_view and catalog.search(replace(query, only=in_view, limit=0))
    rows = _rows(catalog, results, query.starred)
    return Page(rows, results, number, starred.total if starred else 0)


def _query(catalog: CatalogView, filters: Filters) -> Query:
    starred = stars.starred_ids(catalog)
    only = starred if filters.starred else None
    if filters.collection:
        members = collections.member_ids(catalog, filters.collection)
        only = members if only is None else only & members
    return Query(
        text=filters.q,
        server_id=identity.server_id(filters.server) if filters.server else None,
        tag=filters.tag.lower() or None,
        only=only,
        starred=starred,
        sort=filters.sort,
    )


def _rows(catalog: CatalogView, results: Results, starred: frozenset[str]) -> list[Row]:
    entries, mark = catalog.entries(results.ids), results.highlighter.mark
    titles = {entry.id: mark(entry.title[:_DESCRIPTION_LENGTH]) for entry in entries}
    undescribed = [entry for entry in entries if not entry.description]
    openings = catalog.openings(undescribed) if undescribed else {}
    summaries = {
        entry.id: mark((entry.description or openings[entry.id] or "")[:_DESCRIPTION_LENGTH])
        for entry in entries
    }
    if results.highlighter:
        unexplained = [
            entry
            for entry in entries
            if not any(is_match for _, is_match in titles[entry.id] + summaries[entry.id])
        ]
        summaries |= _snippets(catalog, results, unexplained)
    trends = reports.trends(catalog, entries)
    return [Row(e, titles[e.id], summaries[e.id], e.id in starred, trends[e.id]) for e in entries]


def _snippets(catalog: CatalogView, results: Results, entries: list[Entry]) -> dict[str, Pieces]:
    """Shows why a prompt matched, when its title and the start of its description do not."""
    texts = catalog.texts(entries) if entries else {}
    snippets = {}
    for entry in entries:
        document = document_of(entry, texts[entry.id])
        places = (document.description, document.text, document.arguments)
        if snippet := next(filter(None, map(results.highlighter.snippet, places)), None):
            snippets[entry.id] = snippet
    return snippets
