"""Orders the matches of a query. Every order ends with the id, so that replicas agree."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any
from zlib import crc32

from tantivy import Order
from tantivy import Query as Clause

from promptshelf.search import schema
from promptshelf.search.snapshot import Entry, Snapshot, among

# tantivy multiplies a score by log2(2 + nudge). Scores are whole numbers below 4,096 and this
# factor stays below 1 + 1/4,096, so a nudge orders equal scores and the floor recovers the score.
_LARGEST_NUDGE = 0.0003
_LONGEST_TITLE = 16
_SPARE_HITS = 12


def nudge(title_words: int, id: str) -> float:
    """Favours short titles, and scatters the rest so that tantivy never sees a large tie."""
    brevity = _LONGEST_TITLE - min(max(title_words, 1), _LONGEST_TITLE)
    return _LARGEST_NUDGE * (brevity + crc32(id.encode()) / 2**32 * 0.9) / _LONGEST_TITLE


class Uses:
    """Use counts, joined to one snapshot when a search first needs them."""

    def __init__(self, snapshot: Snapshot, counts: Mapping[str, int]) -> None:
        self.snapshot = snapshot
        self.counts = counts

    def of(self, entry: Entry) -> int:
        return self.counts.get(entry.id, 0)

    @cached_property
    def ranked(self) -> list[Entry]:
        """The used prompts: most used first, then newest."""
        used = self.snapshot.find(id for id, count in self.counts.items() if count > 0)
        return sorted(used, key=lambda entry: (-self.counts[entry.id], entry.age, entry.id))

    @cached_property
    def by_server(self) -> dict[str, list[Entry]]:
        grouped: dict[str, list[Entry]] = {}
        for entry in self.ranked:
            grouped.setdefault(entry.server_id, []).append(entry)
        return grouped

    def batches(self) -> Iterator[list[Entry]]:
        """Growing batches of `ranked`, since a page seldom needs more than the first."""
        start, size = 0, 128
        while batch := self.ranked[start : start + size]:
            yield batch
            start, size = start + size, size * 4


def by_score(snapshot: Snapshot, clause: Clause, count: int) -> list[tuple[float, Entry]]:
    """At least the best `count` hits, if there are so many, best first."""
    hits = _with_ties(snapshot, clause, count, weight_by_field="nudge")
    return sorted(hits, key=lambda hit: (-hit[0], hit[1].id))


def by_relevance(uses: Uses, clause: Clause, count: int) -> list[Entry]:
    hits = by_score(uses.snapshot, clause, count)
    scores = {entry: score for score, entry in hits}
    last = int(hits[count - 1][0])
    if len(hits) > count and int(hits[-1][0]) == last:
        scores |= _used_rivals(uses, clause, last, count)
    return sorted(scores, key=lambda e: (-int(scores[e]), -uses.of(e), -scores[e], e.id))[:count]


def _used_rivals(uses: Uses, clause: Clause, score: int, count: int) -> dict[Entry, float]:
    """The page ends inside a tie, which a used prompt further down would win."""
    rivals: dict[Entry, float] = {}
    for batch in uses.batches():
        if len(rivals) >= count and uses.of(batch[0]) < min(map(uses.of, rivals)):
            break
        used = schema.narrowed(clause, [among(entry.id for entry in batch)])
        hits = uses.snapshot.hits(used, len(batch), weight_by_field="nudge")
        rivals |= {entry: value for value, entry in hits if int(value) == score}
    return rivals


def by_use(uses: Uses, clause: Clause, count: int) -> list[Entry]:
    used: list[Entry] = []
    for batch in uses.batches():
        narrowed = schema.narrowed(clause, [among(entry.id for entry in batch)])
        matching = {entry for _, entry in uses.snapshot.hits(narrowed, len(batch))}
        used += (entry for entry in batch if entry in matching)
        if len(used) >= count:
            return used[:count]
    unused = (entry for entry in by_change(uses.snapshot, clause, count) if uses.of(entry) <= 0)
    return [*used, *islice(unused, count - len(used))]


def by_change(snapshot: Snapshot, clause: Clause, count: int) -> list[Entry]:
    hits = _with_ties(snapshot, clause, count, order_by_field="age", order=Order.Asc)
    return sorted(entry for _, entry in hits)[:count]


def by_name(snapshot: Snapshot, clause: Clause, count: int) -> list[Entry]:
    hits = snapshot.hits(clause, count, order_by_field="alphabetical", order=Order.Asc)
    return [entry for _, entry in hits]


def _with_ties(
    snapshot: Snapshot, clause: Clause, count: int, **order: Any
) -> list[tuple[Any, Entry]]:
    """tantivy cuts a tie by segment order, so read on until the last wanted value has passed."""
    limit = count + _SPARE_HITS
    while True:
        hits = snapshot.hits(clause, limit, **order)
        if len(hits) < limit or hits[-1][0] != hits[count - 1][0]:
            return hits
        limit = count + (limit - count) * 8
