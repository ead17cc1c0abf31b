"""The catalog as of one commit. A search reads one snapshot, so it needs no lock."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import tantivy
from tantivy import Query as Clause

from promptshelf.search import schema


class Entry(NamedTuple):
    """All that Python keeps of a prompt. Entries sort newest first."""

    age: int
    id: str
    server_id: str
    tags: tuple[str, ...]


class Shelf:
    """The prompts of one server, newest first."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = sorted(entries)
        self.tagged: dict[str, list[Entry]] = {}
        for entry in self.entries:
            for tag in entry.tags:
                self.tagged.setdefault(tag, []).append(entry)

    def having(self, tag: str | None) -> list[Entry]:
        return self.entries if tag is None else self.tagged.get(tag, [])


def shelve(entries: Iterable[Entry]) -> dict[str, Shelf]:
    by_server = defaultdict(list)
    for entry in entries:
        by_server[entry.server_id].append(entry)
    return {server_id: Shelf(group) for server_id, group in by_server.items()}


class Labels:
    """Numbers for server ids and tags: tantivy counts small numbers fastest. Only ever grows."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}

    def add(self, name: str) -> int:
        if name not in self._numbers:
            self.names.append(name)
            self._numbers[name] = len(self.names) - 1
        return self._numbers[name]

    def number(self, name: str) -> int:
        return self._numbers.get(name, -1)


@dataclass(frozen=True, eq=False)
class Snapshot:
    searcher: tantivy.Searcher
    labels: Labels
    entries: dict[int, Entry] = field(default_factory=dict)  # by the hash of the id
    shelves: Mapping[str, Shelf] = field(default_factory=dict)
    tag_counts: dict[frozenset[str], dict[str, int]] = field(default_factory=dict)  # a cache

    def find(self, ids: Iterable[str]) -> list[Entry]:
        return [entry for id in ids if (entry := self.entries.get(hash(id)))]

    def visibility(self, visible: frozenset[str]) -> list[Clause]:
        """The filters that hide every other server; none when nothing is hidden."""
        hidden = self.shelves.keys() - visible
        if not hidden:
            return []
        if len(hidden) < len(self.shelves) / 2:
            return [Clause.all_query().and_must_not_match(self._labelled("server", hidden))]
        return [self._labelled("server", self.shelves.keys() & visible)]

    def label_filter(self, field: str, name: str | None) -> list[Clause]:
        return [] if name is None else [self._labelled(field, [name])]

    def _labelled(self, field: str, names: Iterable[str]) -> Clause:
        return schema.one_of(field, map(self.labels.number, names))

    def count(self, clause: Clause) -> int:
        result: Any = self.searcher.search(clause, 1, order_by_field="age")
        return int(result.count)  # missing from tantivy's type stubs

    def hits(self, clause: Clause, limit: int, **order: Any) -> list[tuple[Any, Entry]]:
        hits = self.searcher.search(clause, limit, count=False, **order).hits
        prompts: list[Any] = self.searcher.fast_field_values("prompt", [hit[1] for hit in hits])
        return [(hit[0], self.entries[prompt]) for hit, prompt in zip(hits, prompts, strict=True)]

    def terms_from(self, prefix: str) -> list[str]:
        """Includes the terms of hidden and deleted prompts, so never show one unchecked."""
        return [term for term, _ in self.searcher.terms_with_prefix(schema.EVERYWHERE, prefix)]


def among(ids: Iterable[str]) -> Clause:
    return schema.one_of("prompt", map(hash, ids))
