"""The catalog as of one commit. A search reads one snapshot, so it needs no lock."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import tantivy
from cachetools import LRUCache, cachedmethod
from tantivy import Query as Clause

from promptshelf.search import schema
from promptshelf.search.field_weights import EVERYWHERE

_CACHED_AUDIENCES = 32


class IndexedPrompt(NamedTuple):
    """The little that is kept of a prompt outside tantivy. These sort newest first."""

    age: int
    id: str
    server_id: str
    tags: tuple[str, ...]
    kind: str
    owner: str = ""
    deprecated: bool = False


class ServerPrompts:
    """The prompts of one server, newest first."""

    def __init__(self, prompts: Iterable[IndexedPrompt]) -> None:
        self.prompts = sorted(prompts)
        self.tagged: dict[str, list[IndexedPrompt]] = {}
        for prompt in self.prompts:
            for tag in prompt.tags:
                self.tagged.setdefault(tag, []).append(prompt)

    def having(self, tag: str | None) -> list[IndexedPrompt]:
        return self.prompts if tag is None else self.tagged.get(tag, [])

    @cached_property
    def deprecated(self) -> list[str]:
        return [prompt.id for prompt in self.prompts if prompt.deprecated]

    @cached_property
    def by_owner(self) -> Mapping[str, "ServerPrompts"]:
        owned = defaultdict(list)
        for prompt in self.prompts:
            if prompt.owner:
                owned[prompt.owner].append(prompt)
        return {owner: ServerPrompts(prompts) for owner, prompts in owned.items()}

    @property
    def by_kind(self) -> Mapping[str, "ServerPrompts"]:
        return self._mixed_kinds or {self.prompts[0].kind: self}

    @cached_property
    def _mixed_kinds(self) -> dict[str, "ServerPrompts"]:
        """Empty for the usual server, whose prompts are of one kind and need no second list."""
        kinds = {prompt.kind for prompt in self.prompts}
        if len(kinds) == 1:
            return {}
        return {kind: ServerPrompts(p for p in self.prompts if p.kind == kind) for kind in kinds}


def of_kind(
    by_server: Mapping[str, ServerPrompts], kind: str | None
) -> Mapping[str, ServerPrompts]:
    if kind is None:
        return by_server
    return {id: listed.by_kind[kind] for id, listed in by_server.items() if kind in listed.by_kind}


def of_owner(
    by_server: Mapping[str, ServerPrompts], owner: str | None
) -> Mapping[str, ServerPrompts]:
    if owner is None:
        return by_server
    return {id: each.by_owner[owner] for id, each in by_server.items() if owner in each.by_owner}


def group_by_server(prompts: Iterable[IndexedPrompt]) -> dict[str, ServerPrompts]:
    by_server = defaultdict(list)
    for prompt in prompts:
        by_server[prompt.server_id].append(prompt)
    return {server_id: ServerPrompts(group) for server_id, group in by_server.items()}


def count_tags(servers: Iterable[ServerPrompts]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for server in servers:
        counts.update({tag: len(prompts) for tag, prompts in server.tagged.items()})
    return counts


class TermNumbers:
    """Numbers for the values of filters, which tantivy counts fastest. Only ever grows."""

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
    numbers: TermNumbers
    prompts: dict[int, IndexedPrompt] = field(default_factory=dict)  # by the hash of the id
    by_server: Mapping[str, ServerPrompts] = field(default_factory=dict)
    _cache: LRUCache[Any, Any] = field(default_factory=lambda: LRUCache(_CACHED_AUDIENCES))
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @cachedmethod(lambda self: self._cache, lock=lambda self: self._lock)
    def tag_counts(self, visible: frozenset[str]) -> Counter[str]:
        return count_tags(self.by_server[id] for id in self.by_server.keys() & visible)

    def size(self, visible: frozenset[str]) -> int:
        return sum(len(each.prompts) for id, each in self.by_server.items() if id in visible)

    def find(self, ids: Iterable[str]) -> list[IndexedPrompt]:
        return [prompt for id in ids if (prompt := self.prompts.get(hash(id)))]

    def visibility(self, visible: frozenset[str]) -> list[Clause]:
        """The filters that hide every other server; none when nothing is hidden."""
        hidden = self.by_server.keys() - visible
        if not hidden:
            return []
        if len(hidden) < len(self.by_server) / 2:
            return [Clause.all_query().and_must_not_match(self._having("server", hidden))]
        return [self._having("server", self.by_server.keys() & visible)]

    def filters(self, chosen: Mapping[str, str | None]) -> list[Clause]:
        return [self._having(field, [name]) for field, name in chosen.items() if name is not None]

    def _having(self, field: str, names: Iterable[str]) -> Clause:
        return schema.one_of(field, map(self.numbers.number, names))

    def count(self, clause: Clause) -> int:
        result: Any = self.searcher.search(clause, 1, order_by_field="age")
        return int(result.count)  # missing from tantivy's type stubs

    def hits(self, clause: Clause, limit: int, **order: Any) -> list[tuple[Any, IndexedPrompt]]:
        hits = self.searcher.search(clause, limit, count=False, **order).hits
        keys: list[Any] = self.searcher.fast_field_values("prompt", [hit[1] for hit in hits])
        return [(hit[0], self.prompts[key]) for hit, key in zip(hits, keys, strict=True)]

    def has_term(self, term: str) -> bool:
        """Perhaps only in a hidden or deleted prompt."""
        return self.searcher.doc_freq(EVERYWHERE, term) > 0

    def terms_from(self, prefix: str) -> list[str]:
        """Includes the terms of hidden and deleted prompts, so never show one unchecked."""
        return [term for term, _ in self.searcher.terms_with_prefix(EVERYWHERE, prefix)]


def among(ids: Iterable[str]) -> Clause:
    return schema.one_of("prompt", map(hash, ids))
