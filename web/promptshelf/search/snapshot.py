"""The catalog as of one commit. A search reads one snapshot, so it needs no lock."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import tantivy
from tantivy import Query as Clause

from promptshelf.search import schema


class Card(NamedTuple):
    """All that Python keeps of a prompt. Cards sort newest first."""

    age: int
    id: str
    server_id: str
    tags: tuple[str, ...]


class Drawer:
    """The prompts of one server, newest first."""

    def __init__(self, cards: Iterable[Card]) -> None:
        self.cards = sorted(cards)
        self.tagged: dict[str, list[Card]] = {}
        for card in self.cards:
            for tag in card.tags:
                self.tagged.setdefault(tag, []).append(card)

    def having(self, tag: str | None) -> list[Card]:
        return self.cards if tag is None else self.tagged.get(tag, [])


def file_by_server(cards: Iterable[Card]) -> dict[str, Drawer]:
    by_server = defaultdict(list)
    for card in cards:
        by_server[card.server_id].append(card)
    return {server_id: Drawer(group) for server_id, group in by_server.items()}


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
    cards: dict[int, Card] = field(default_factory=dict)  # by the hash of the id
    drawers: Mapping[str, Drawer] = field(default_factory=dict)
    tag_counts: dict[frozenset[str], dict[str, int]] = field(default_factory=dict)  # a cache

    def find(self, ids: Iterable[str]) -> list[Card]:
        return [card for id in ids if (card := self.cards.get(hash(id)))]

    def visibility(self, visible: frozenset[str]) -> list[Clause]:
        """The filters that hide every other server; none when nothing is hidden."""
        hidden = self.drawers.keys() - visible
        if not hidden:
            return []
        if len(hidden) < len(self.drawers) / 2:
            return [Clause.all_query().and_must_not_match(self._labelled("server", hidden))]
        return [self._labelled("server", self.drawers.keys() & visible)]

    def label_filter(self, field: str, name: str | None) -> list[Clause]:
        return [] if name is None else [self._labelled(field, [name])]

    def _labelled(self, field: str, names: Iterable[str]) -> Clause:
        return schema.one_of(field, map(self.labels.number, names))

    def count(self, clause: Clause) -> int:
        result: Any = self.searcher.search(clause, 1, order_by_field="age")
        return int(result.count)  # missing from tantivy's type stubs

    def hits(self, clause: Clause, limit: int, **order: Any) -> list[tuple[Any, Card]]:
        hits = self.searcher.search(clause, limit, count=False, **order).hits
        prompts: list[Any] = self.searcher.fast_field_values("prompt", [hit[1] for hit in hits])
        return [(hit[0], self.cards[prompt]) for hit, prompt in zip(hits, prompts, strict=True)]

    def terms_from(self, prefix: str) -> list[str]:
        """Includes the terms of hidden and deleted prompts, so never show one unchecked."""
        return [term for term, _ in self.searcher.terms_with_prefix(schema.EVERYWHERE, prefix)]


def among(ids: Iterable[str]) -> Clause:
    return schema.one_of("prompt", map(hash, ids))
