"""Orders the matches of a query. Every order ends with the id, so that replicas agree."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from zlib import crc32

from tantivy import Order
from tantivy import Query as Clause

from promptshelf.search import schema
from promptshelf.search.planner import Plan
from promptshelf.search.snapshot import IndexedPrompt, Snapshot, among

# tantivy multiplies a score by log2(2 + tie_breaker). Scores are whole numbers below 4,096 and
# this factor stays below 1 + 1/4,096, so it only orders equal scores, and rounding down undoes it.
_LARGEST_TIE_BREAKER = 0.0003
_LONGEST_TITLE = 16
_SPARE_HITS = 4
_FIRST_BATCH, _LARGEST_BATCH = 256, 2_000


def tie_breaker(title_words: int, id: str) -> float:
    """Favours short titles, and scatters the rest so that tantivy never sees a large tie."""
    brevity = _LONGEST_TITLE - min(max(title_words, 1), _LONGEST_TITLE)
    return _LARGEST_TIE_BREAKER * (brevity + crc32(id.encode()) / 2**32 * 0.9) / _LONGEST_TITLE


class UseRanking:
    """Use counts, joined to one snapshot when a search first needs them."""

    def __init__(self, snapshot: Snapshot, counts: Mapping[str, int]) -> None:
        self.snapshot = snapshot
        self.counts = counts

    def of(self, prompt: IndexedPrompt) -> int:
        return self.counts.get(prompt.id, 0)

    def order(self, prompt: IndexedPrompt) -> tuple[int, IndexedPrompt]:
        """Most used first, then newest."""
        return -self.of(prompt), prompt

    @cached_property
    def ranked(self) -> list[IndexedPrompt]:
        used = self.snapshot.find([id for id, count in self.counts.items() if count > 0])
        return sorted(used, key=self.order)

    @cached_property
    def by_server(self) -> dict[str, list[IndexedPrompt]]:
        grouped: dict[str, list[IndexedPrompt]] = {}
        for prompt in self.ranked:
            grouped.setdefault(prompt.server_id, []).append(prompt)
        return grouped

    def matching(self, clause: Clause) -> Iterator[tuple[list[tuple[float, IndexedPrompt]], int]]:
        """Batches of the hits that have been used, most used first.

        With each batch comes the highest use count among the prompts not yet looked at.
        """
        total = self.snapshot.count(clause) if self.ranked else 0
        start, size = 0, _FIRST_BATCH
        while total and (batch := self.ranked[start : start + size]):
            if total <= len(batch):
                hits = self.snapshot.hits(clause, total, weight_by_field="tie_breaker")
                yield [hit for hit in hits if self.of(hit[1]) > 0], 0
                return
            used = schema.narrowed(clause, [among(prompt.id for prompt in batch)])
            start, size = start + size, min(size * 2, _LARGEST_BATCH)
            ceiling = self.of(self.ranked[start]) if start < len(self.ranked) else 0
            yield self.snapshot.hits(used, len(batch), weight_by_field="tie_breaker"), ceiling


def by_score(snapshot: Snapshot, clause: Clause, count: int) -> list[tuple[float, IndexedPrompt]]:
    """At least the best `count` hits, if there are so many, best first."""
    hits = _with_ties(snapshot, clause, count, weight_by_field="tie_breaker")
    return sorted(hits, key=lambda hit: (-hit[0], hit[1].id))


def by_relevance(
    uses: UseRanking, plan: Plan, filters: list[Clause], count: int
) -> list[IndexedPrompt]:
    ranked: dict[IndexedPrompt, None] = {}
    for tier in _tiers(uses, plan, filters, count):
        ranked |= dict.fromkeys(tier)
        if len(ranked) >= count:
            break
    return list(ranked)[:count]


def _tiers(
    uses: UseRanking, plan: Plan, filters: list[Clause], count: int
) -> Iterator[list[IndexedPrompt]]:
    """Each outranks all that follow it, which are scored only if the page has room."""
    for leaders in plan.leaders:
        yield _best_of_tier(uses, schema.narrowed(leaders, filters), count)
    if fused := plan.fused:
        passing = uses.snapshot.matches(schema.narrowed(among(fused), filters), len(fused))
        yield sorted(passing, key=lambda each: (-fused[each.id], -uses.of(each), each.id))
    if plan.by_words:
        yield _best_of_tier(uses, schema.narrowed(plan.by_words(), [plan.match, *filters]), count)


def _best_of_tier(uses: UseRanking, tier: Clause, count: int) -> list[IndexedPrompt]:
    def best() -> list[IndexedPrompt]:
        return sorted(scores, key=lambda e: (-int(scores[e]), -uses.of(e), -scores[e], e.id))[
            :count
        ]

    hits = by_score(uses.snapshot, tier, count)
    scores = {prompt: score for score, prompt in hits}
    if len(hits) >= count + _SPARE_HITS and int(hits[-1][0]) == int(hits[count - 1][0]):
        # Use breaks ties, and this tie runs past the hits that we have, so look for used prompts
        # in the rest of it.
        for rivals, ceiling in uses.matching(tier):
            scores |= {prompt: score for score, prompt in rivals}
            if uses.of(best()[-1]) > ceiling:
                break
    return best()


def by_use(uses: UseRanking, clause: Clause, count: int) -> list[IndexedPrompt]:
    prompts: set[IndexedPrompt] = set()
    for hits, _ in uses.matching(clause):
        prompts.update(prompt for _, prompt in hits)
        if len(prompts) >= count:
            break
    else:
        prompts.update(by_change(uses.snapshot, clause, count))
    return sorted(prompts, key=uses.order)[:count]


def by_change(snapshot: Snapshot, clause: Clause, count: int) -> list[IndexedPrompt]:
    hits = _with_ties(snapshot, clause, count, order_by_field="age", order=Order.Asc)
    return sorted(prompt for _, prompt in hits)[:count]


def by_name(snapshot: Snapshot, clause: Clause, count: int) -> list[IndexedPrompt]:
    hits = snapshot.hits(clause, count, order_by_field="alphabetical", order=Order.Asc)
    return [prompt for _, prompt in hits]


def _with_ties(
    snapshot: Snapshot, clause: Clause, count: int, **order: Any
) -> list[tuple[Any, IndexedPrompt]]:
    """tantivy cuts a tie by segment order, so read on until the last wanted value has passed."""
    limit = count + _SPARE_HITS
    while True:
        hits = snapshot.hits(clause, limit, **order)
        if len(hits) < limit or hits[-1][0] != hits[count - 1][0]:
            return hits
        limit = count + (limit - count) * 8
