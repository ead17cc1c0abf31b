"""A disposable, in-memory index of the catalog."""

from promptshelf.search.highlight import Highlighter
from promptshelf.search.index import SearchIndex
from promptshelf.search.model import Document, Query, QueryTooLong, Results, Sort
from promptshelf.search.similarity import NEAR_COPY, resemblance

__all__ = [
    "NEAR_COPY",
    "Document",
    "Highlighter",
    "Query",
    "QueryTooLong",
    "Results",
    "SearchIndex",
    "Sort",
    "resemblance",
]
