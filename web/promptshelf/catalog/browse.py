"""Searching and browsing the catalog."""

from dataclasses import dataclass, replace

from promptshelf.catalog import collections, curation, identity, usage_report
from promptshelf.catalog.entry import Entry
from promptshelf.catalog.mirror import document_of
from promptshelf.catalog.shelf import Shelf
from promptshelf.errors import Invalid
from promptshelf.search import NEAR_COPY, Query, QueryTooLong, Results, Sort, resemblance
from promptshelf.search.highlight import Pieces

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


@dataclass(frozen=True)
class Relative:
    entry: Entry
    is_near_copy: bool


def find(shelf: Shelf, filters: Filters, limit: int, offset: int) -> tuple[int, list[Entry]]:
    """How many prompts match, and those in the window."""
    results = _search(shelf, replace(_query(shelf, filters), limit=limit, offset=offset))
    return results.total, shelf.entries(results.ids)


def page(shelf: Shelf, filters: Filters, number: int) -> Page:
    query = replace(_query(shelf, filters), limit=PAGE_SIZE, offset=(number - 1) * PAGE_SIZE)
    results = _search(shelf, query)
    in_view = query.starred if query.only is None else query.starred & query.only
    starred = in_view and _search(shelf, replace(query, only=in_view, limit=0))
    rows = _rows(shelf, results, query.starred)
    return Page(rows, results, number, starred.total if starred else 0)


def relatives(shelf: Shelf, entry: Entry) -> list[Relative]:
    """Similar prompts, with near-copies on other servers first."""
    own = document_of(entry.prompt, entry.server, shelf.texts([entry])[entry.id])
    others = shelf.entries(shelf.mirror.index.similar(own, shelf.searchable, limit=8))
    texts = shelf.texts(others)

    def is_near_copy(other: Entry) -> bool:
        document = document_of(other.prompt, other.server, texts[other.id])
        return other.server.id != entry.server.id and resemblance(own, document) >= NEAR_COPY

    found = [Relative(other, is_near_copy(other)) for other in others]
    copies = [relative for relative in found if relative.is_near_copy]
    return copies + [each for each in found if not each.is_near_copy][: max(0, 4 - len(copies))]


def _query(shelf: Shelf, filters: Filters) -> Query:
    starred = curation.starred_ids(shelf)
    only = starred if filters.starred else None
    if filters.collection:
        members = collections.member_ids(shelf, filters.collection)
        only = members if only is None else only & members
    return Query(
        text=filters.q,
        visible=shelf.searchable,
        server_id=identity.server_id(filters.server) if filters.server else None,
        tag=filters.tag.lower() or None,
        only=only,
        starred=starred,
        sort=filters.sort,
    )


def _search(shelf: Shelf, query: Query) -> Results:
    try:
        return shelf.mirror.index.search(query)
    except QueryTooLong as error:
        raise Invalid(str(error)) from error


def _rows(shelf: Shelf, results: Results, starred: frozenset[str]) -> list[Row]:
    entries, mark = shelf.entries(results.ids), results.highlighter.mark
    titles = {entry.id: mark(entry.title[:_DESCRIPTION_LENGTH]) for entry in entries}
    undescribed = [entry for entry in entries if not entry.description]
    openings = shelf.openings(undescribed) if undescribed else {}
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
        summaries |= _snippets(shelf, results, unexplained)
    trends = usage_report.trends(shelf, results.ids)
    return [Row(e, titles[e.id], summaries[e.id], e.id in starred, trends[e.id]) for e in entries]


def _snippets(shelf: Shelf, results: Results, entries: list[Entry]) -> dict[str, Pieces]:
    """Shows why a prompt matched, when its title and the start of its description do not."""
    texts = shelf.texts(entries) if entries else {}
    snippets = {}
    for entry in entries:
        document = document_of(entry.prompt, entry.server, texts[entry.id])
        places = (document.description, document.text, document.arguments)
        if snippet := next(filter(None, map(results.highlighter.snippet, places)), None):
            snippets[entry.id] = snippet
    return snippets
