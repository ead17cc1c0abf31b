"""Orders the matches of a query. Every order ends with the id, so that replicas agree."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any
from zlib import crc32

from tantivy import Order
from tantivy import Query as Clause

from promptshelf.search import schema
from promptshelf.search.snapshot import Card, Snapshot, among

# tantivy multiplies a score by log2(2 + nudge). Scores are whole numbers below 4,096 and this
# factor stays below 1 + 1/4,096, so a nudge orders equal scores and the floor recovers the score.
_LARGEST_NUDGE = 0.0003
_LONGEST_TITLE = 16
_SPARE_HITS = 12
_FIRST_BATCH, _LARGEST_BATCH = 256, 2_000
_HITS_PER_LOOKUP = 8  # reading this many hits costs as much as looking up one id


def nudge(title_words: int, id: str) -> float:
    """Favours short titles, and scatters the rest so that tantivy never sees a large tie."""
    brevity = _LONGEST_TITLE - min(max(title_words, 1), _LONGEST_TITLE)
    return _LARGEST_NUDGE * (brevity + crc32(id.encode()) / 2**32 * 0.9) / _LONGEST_TITLE


class Uses:
    """Use counts, joined to one snapshot when a search first needs them."""

    def __init__(self, snapshot: Snapshot, counts: Mapping[str, int]) -> None:
        self.snapshot = snapshot
        self.counts = counts

    def of(self, card: Card) -> int:
        return self.counts.get(card.id, 0)

    def order(self, card: Card) -> tuple[int, Card]:
        """Most used first, then newest."""
        return -self.of(card), card

    @cached_property
    def ranked(self) -> list[Card]:
        used = self.snapshot.find(id for id, count in self.counts.items() if count > 0)
        return sorted(used, key=self.order)

    @cached_property
    def by_server(self) -> dict[str, list[Card]]:
        grouped: dict[str, list[Card]] = {}
        for card in self.ranked:
            grouped.setdefault(card.server_id, []).append(card)
        return grouped

    def matching(self, clause: Clause) -> Iterator[tuple[list[tuple[float, Card]], int]]:
        """The used hits in batches, each with the most uses that any still to come can have."""
        total = self.snapshot.count(clause) if self.ranked else 0
        start, size = 0, _FIRST_BATCH
        while total and (batch := self.ranked[start : start + size]):
            if total <= _HITS_PER_LOOKUP * len(batch):
                hits = self.snapshot.hits(clause, total, weight_by_field="nudge")
                yield [hit for hit in hits if self.of(hit[1]) > 0], 0
                return
            used = schema.narrowed(clause, [among(card.id for card in batch)])
            start, size = start + size, min(size * 2, _LARGEST_BATCH)
            ceiling = self.of(self.ranked[start]) if start < len(self.ranked) else 0
            yield self.snapshot.hits(used, len(batch), weight_by_field="nudge"), ceiling


def by_score(snapshot: Snapshot, clause: Clause, count: int) -> list[tuple[float, Card]]:
    """At least the best `count` hits, if there are so many, best first."""
    hits = _with_ties(snapshot, clause, count, weight_by_field="nudge")
    return sorted(hits, key=lambda hit: (-hit[0], hit[1].id))


def by_relevance(uses: Uses, tiers: Iterable[Clause], count: int) -> list[Card]:
    ranked: dict[Card, None] = {}
    for tier in tiers:
        ranked |= dict.fromkeys(_best_of_tier(uses, tier, count))
        if len(ranked) >= count:
            break
    return list(ranked)[:count]


def _best_of_tier(uses: Uses, tier: Clause, count: int) -> list[Card]:
    def best() -> list[Card]:
        return sorted(scores, key=lambda e: (-int(scores[e]), -uses.of(e), -scores[e], e.id))[
            :count
        ]

    hits = by_score(uses.snapshot, tier, count)
    scores = {card: score for score, card in hits}
    if len(hits) >= count + _SPARE_HITS and int(hits[-1][0]) == int(hits[count - 1][0]):
        # The page ends inside a tie, which a used prompt further down would win.
        for rivals, ceiling in uses.matching(tier):
            scores |= {card: score for score, card in rivals}
            if uses.of(best()[-1]) > ceiling:
                break
    return best()


def by_use(uses: Uses, clause: Clause, count: int) -> list[Card]:
    cards: set[Card] = set()
    for hits, _ in uses.matching(clause):
        cards.update(card for _, card in hits)
        if len(cards) >= count:
            break
    else:
        cards.update(by_change(uses.snapshot, clause, count))
    return sorted(cards, key=uses.order)[:count]


def by_change(snapshot: Snapshot, clause: Clause, count: int) -> list[Card]:
    hits = _with_ties(snapshot, clause, count, order_by_field="age", order=Order.Asc)
    return sorted(card for _, card in hits)[:count]


def by_name(snapshot: Snapshot, clause: Clause, count: int) -> list[Card]:
    hits = snapshot.hits(clause, count, order_by_field="alphabetical", order=Order.Asc)
    return [card for _, card in hits]


def _with_ties(
    snapshot: Snapshot, clause: Clause, count: int, **order: Any
) -> list[tuple[Any, Card]]:
    """tantivy cuts a tie by segment order, so read on until the last wanted value has passed."""
    limit = count + _SPARE_HITS
    while True:
        hits = snapshot.hits(clause, limit, **order)
        if len(hits) < limit or hits[-1][0] != hits[count - 1][0]:
            return hits
        limit = count + (limit - count) * 8
