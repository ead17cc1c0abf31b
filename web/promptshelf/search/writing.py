"""Applies a batch of changes to the index and makes the next snapshot."""

import sys
from collections.abc import Iterable
from zlib import crc32

import tantivy

from promptshelf.search import ranking
from promptshelf.search.keys import document_keys
from promptshelf.search.model import Document
from promptshelf.search.schema import EVERYWHERE
from promptshelf.search.snapshot import Entry, Labels, Shelf, Snapshot, shelve
from promptshelf.search.text import fold, searchable, terms

_WRITER_MEMORY = 15_000_000  # the least that tantivy accepts
_TIE_BITS = 20


def commit(
    index: tantivy.Index, before: Snapshot, documents: Iterable[Document], removed: Iterable[str]
) -> Snapshot:
    entries = dict(before.entries)
    touched: set[int] = set()
    # A writer for each batch leaves no threads or buffers behind, and no unfinished merge.
    writer = index.writer(_WRITER_MEMORY, num_threads=1)

    def drop(prompt: int) -> None:
        if entries.pop(prompt, None):
            writer.delete_documents_by_term("prompt", prompt)
            touched.add(prompt)

    try:
        for id in removed:
            drop(hash(id))
        for document in documents:
            prompt = hash(document.id)
            drop(prompt)
            entries[prompt] = entry = _entry(document)
            writer.add_document(_fields(document, entry, before.labels))
            touched.add(prompt)
        if not touched:
            return before
        writer.commit()
    finally:
        writer.wait_merging_threads()  # discards whatever was not committed
    index.reload()
    return Snapshot(index.searcher(), before.labels, entries, _reshelve(before, entries, touched))


def _reshelve(before: Snapshot, entries: dict[int, Entry], touched: set[int]) -> dict[str, Shelf]:
    fresh = [entries[prompt] for prompt in touched if prompt in entries]
    stale = [before.entries[prompt] for prompt in touched if prompt in before.entries]
    shelves = dict(before.shelves)
    for server_id in {entry.server_id for entry in fresh + stale} & shelves.keys():
        fresh += (each for each in shelves.pop(server_id).entries if hash(each.id) not in touched)
    return shelves | shelve(fresh)


def _entry(document: Document) -> Entry:
    # One import gives thousands of prompts the same time; the low bits tell them apart.
    milliseconds = round(document.changed_at * 1000)
    age = (-milliseconds << _TIE_BITS) + crc32(document.id.encode()) % (1 << _TIE_BITS)
    tags = tuple(map(sys.intern, dict.fromkeys(document.tags)))
    return Entry(age, document.id, sys.intern(document.server_id), tags)


def _fields(document: Document, entry: Entry, labels: Labels) -> tantivy.Document:
    title = document.title or document.name
    texts = {
        "title": searchable(title),
        "name": searchable(document.name),
        "description": searchable(document.description),
        "arguments": searchable(document.arguments),
        "tags": searchable(" ".join(document.tags)),
        "server_name": searchable(document.server_name),
    }
    fields = tantivy.Document()
    for field, text in texts.items():
        fields.add_text(field, text)
    fields.add_text(EVERYWHERE, " ".join([*texts.values(), searchable(document.text)]))
    fields.add_integer("prompt", hash(document.id))
    fields.add_integer("server", labels.add(entry.server_id))
    for tag in entry.tags:
        fields.add_integer("tag", labels.add(tag))
    for key in document_keys(document):
        fields.add_integer("key", key)
    fields.add_integer("age", entry.age)
    fields.add_float("nudge", ranking.nudge(len(terms(title)), document.id))
    fields.add_text("alphabetical", f"{fold(title[:200])}\0{document.id}")
    return fields
