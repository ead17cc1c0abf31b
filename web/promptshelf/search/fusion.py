"""Joins what a query's words match with what it means.

A prompt's score is its cosine to the query, plus a part for the share of the query's words that it
has. Adding scores, where reciprocal ranks would not, keeps a measure of how good the best match
is. That is how a query about nothing in the catalog can come back empty.
"""

from dataclasses import replace

from tantivy import Query as Clause

from promptshelf.search import ranking, schema
from promptshelf.search.meaning import Meaning
from promptshelf.search.model import Query
from promptshelf.search.planner import WORD_POINTS, Plan
from promptshelf.search.snapshot import Snapshot, among

_WORDS_WEIGHT = 0.45
_LISTED = 0.28
# Unless some prompt reaches this, the query is about nothing in the catalog. Words weigh less
# here, since almost any query shares one with some prompt.
_ON_TOPIC, _ON_TOPIC_WORDS_WEIGHT = 0.26, 0.1
_LEAST_COSINE = 0.15
_NO_VECTOR = 0.25
_NEAREST, _BEST_BY_WORDS = 80, 30
_MOSTLY_EMBEDDED = 0.9


def fuse(
    plan: Plan, meaning: Meaning, snapshot: Snapshot, query: Query, scope: list[Clause]
) -> Plan:
    """The query's filters play no part here, so that each facet counts what it would show."""
    text = plan.correction or query.text.strip()
    if plan.by_words is None or (vector := meaning.model.of_query(text)) is None:
        return plan
    vectors, by_words = meaning.vectors, schema.narrowed(plan.by_words(), scope)
    cosines = vectors.nearest(
        vector, query.visible, query.only, count=_NEAREST, least=_LEAST_COSINE
    )
    hits = ranking.by_score(snapshot, by_words, _BEST_BY_WORDS)[:_BEST_BY_WORDS]
    unscored = cosines.keys() - {prompt.id for _, prompt in hits}
    if unscored and len(hits) == _BEST_BY_WORDS:  # or else the rest have none of the words
        near = schema.narrowed(by_words, [among(unscored)])
        hits += snapshot.hits(near, len(unscored), weight_by_field="tie_breaker")
    shares = {prompt.id: int(points) / WORD_POINTS for points, prompt in hits}
    cosines |= vectors.similarities(vector, shares.keys() - cosines.keys())
    # A prompt without a vector is neither near nor far, and its words decide.
    cosines = dict.fromkeys(shares, _NO_VECTOR) | cosines

    def scores(weight: float, least: float) -> dict[str, float]:
        every = {id: cosine + weight * shares.get(id, 0) for id, cosine in cosines.items()}
        return {id: score for id, score in every.items() if score >= least}

    good = scores(_WORDS_WEIGHT, _LISTED) if scores(_ON_TOPIC_WORDS_WEIGHT, _ON_TOPIC) else {}
    pending = meaning.count_pending(query.visible)
    is_ready = pending <= (1 - _MOSTLY_EMBEDDED) * snapshot.size(query.visible)
    # Good titles are not left to `good`, which better matches outside a filter could fill.
    sure = [plan.complete, *(plan.well_titled if good else ())] if is_ready else [plan.match]
    return replace(plan, match=schema.any_of([*sure, among(good)]), fused=good)
