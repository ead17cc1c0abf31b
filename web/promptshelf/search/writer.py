"""Applies batches of changes to the index, and publishes a snapshot after each."""

import sys
import threading
from collections.abc import Iterable
from dataclasses import replace
from zlib import crc32

import tantivy

from promptshelf.search import ranking
from promptshelf.search.exact_match import document_keys
from promptshelf.search.field_weights import EVERYWHERE
from promptshelf.search.model import Document
from promptshelf.search.schema import SCHEMA, TOKENIZER
from promptshelf.search.snapshot import (
    IndexedPrompt,
    ServerPrompts,
    Snapshot,
    TermNumbers,
    group_by_server,
)
from promptshelf.search.text import ANALYZER, fold, searchable

_BUFFER_BYTES = 32_000_000  # at tantivy's minimum, every 1,200 prompts make a segment to merge
_IDLE_SECONDS = 0.5
_TIE_BITS = 20


class Writer:
    def __init__(self) -> None:
        self._index = tantivy.Index(SCHEMA)
        self._index.register_tokenizer(TOKENIZER, ANALYZER)
        self._index.config_reader(reload_policy="manual")
        self._lock = threading.Lock()
        self._writer: tantivy.IndexWriter | None = None
        self._idle: threading.Timer | None = None
        self.snapshot = Snapshot(self._index.searcher(), TermNumbers())

    def commit(self, documents: Iterable[Document], removed: Iterable[str]) -> list[IndexedPrompt]:
        """Returns the prompts that it added or replaced."""
        with self._lock:
            if self._idle:
                self._idle.cancel()
            writer = self._writer = self._writer or self._index.writer(_BUFFER_BYTES, 1)
            try:
                return self._apply(writer, documents, removed)
            except BaseException:
                writer.rollback()
                raise
            finally:
                self._idle = threading.Timer(_IDLE_SECONDS, self._settle)
                self._idle.start()

    def _apply(
        self, writer: tantivy.IndexWriter, documents: Iterable[Document], removed: Iterable[str]
    ) -> list[IndexedPrompt]:
        before = self.snapshot
        prompts = before.prompts.copy()
        touched: set[int] = set()

        def drop(key: int) -> None:
            if prompts.pop(key, None):
                writer.delete_documents_by_term("prompt", key)
                touched.add(key)

        for id in removed:
            drop(hash(id))
        for document in documents:
            drop(key := hash(document.id))
            prompts[key] = prompt = _indexed(document)
            writer.add_document(_fields(document, prompt, before.numbers))
            touched.add(key)
        if touched:
            by_server = _regroup(before, prompts, touched)
            writer.commit()
            self._index.reload()
            self.snapshot = Snapshot(self._index.searcher(), before.numbers, prompts, by_server)
        return [prompts[key] for key in touched if key in prompts]

    def _settle(self) -> None:
        """Frees the writer's threads and buffers, and moves searches to the merged segments.

        Waiting for merges in each commit would rewrite the index at every seventh one.
        """
        with self._lock:
            if self._writer:
                writer, self._writer = self._writer, None
                writer.wait_merging_threads()
                self._index.reload()
                self.snapshot = replace(self.snapshot, searcher=self._index.searcher())


def _regroup(
    before: Snapshot, prompts: dict[int, IndexedPrompt], touched: set[int]
) -> dict[str, ServerPrompts]:
    fresh = [prompts[key] for key in touched if key in prompts]
    stale = [before.prompts[key] for key in touched if key in before.prompts]
    by_server = dict(before.by_server)
    for server_id in {prompt.server_id for prompt in fresh + stale} & by_server.keys():
        fresh += (each for each in by_server.pop(server_id).prompts if hash(each.id) not in touched)
    return by_server | group_by_server(fresh)


def _indexed(document: Document) -> IndexedPrompt:
    # An import stamps thousands of prompts with one time. Hashing the id into the low bits
    # gives each its own age, so that sorting by age never meets a large tie.
    milliseconds = round(document.changed_at * 1000)
    age = (-milliseconds << _TIE_BITS) + crc32(document.id.encode()) % (1 << _TIE_BITS)
    tags = tuple(map(sys.intern, dict.fromkeys(document.tags)))
    server_id, kind, owner = map(sys.intern, (document.server_id, document.kind, document.owner))
    return IndexedPrompt(age, document.id, server_id, tags, kind, owner, document.deprecated)


def _fields(document: Document, prompt: IndexedPrompt, numbers: TermNumbers) -> tantivy.Document:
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
    fields.add_integer("server", numbers.add(prompt.server_id))
    fields.add_integer("kind", numbers.add(prompt.kind))
    if prompt.owner:
        fields.add_integer("owner", numbers.add(prompt.owner))
    for tag in prompt.tags:
        fields.add_integer("tag", numbers.add(tag))
    for key in document_keys(document):
        fields.add_integer("key", key)
    fields.add_integer("age", prompt.age)
    fields.add_integer("text_length", len(document.text))
    fields.add_float("tie_breaker", ranking.tie_breaker(len(texts["title"].split()), document.id))
    fields.add_text("alphabetical", f"{fold(title[:200])}\0{document.id}")
    return fields
