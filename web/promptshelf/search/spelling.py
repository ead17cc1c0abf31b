"""Corrects one typo in a word, to a word that the caller may see."""

from collections.abc import Callable
from string import ascii_lowercase

from rapidfuzz import process
from rapidfuzz.distance import OSA
from tantivy import Query as Clause

from promptshelf.search import schema
from promptshelf.search.field_weights import EVERYWHERE
from promptshelf.search.query_words import Word
from promptshelf.search.snapshot import Snapshot

_ALPHABETS = (
    ascii_lowercase,
    "абвгдежзийклмнопрстуфхцчшщъыьэюяієґ",
    "αβγδεζηθικλμνξοπρστυφχψω",
)
_SHORTEST = 3
_SURE_ALONE = 6  # letters; a shorter word is corrected only when other words of the query agree
_HEAD = 2

Count = Callable[[Clause], int]


def correct_unknown(snapshot: Snapshot, count: Count, word: Word, others: list[Word]) -> str | None:
    """The word one edit away that occurs with the query's other words, best in a title."""
    candidates = _neighbours(snapshot, word.text)
    contexts = [
        ("title", [other.in_heading() for other in others]),
        (EVERYWHERE, [other.match() for other in others]),
    ]
    if len(word.text) >= _SURE_ALONE:
        contexts.append((EVERYWHERE, []))
    for field, context in contexts:
        if best := _commonest(count, candidates, field, context):
            return best
    return None


def correct_known(snapshot: Snapshot, count: Count, word: Word, others: list[Word]) -> str | None:
    """A word that exists is corrected only to one that shares a title with the other words."""
    context = [other.in_heading() for other in others]
    if not count(schema.all_of(context)):
        return None
    return _commonest(count, _neighbours(snapshot, word.text), "title", context)


def _commonest(count: Count, terms: list[str], field: str, context: list[Clause]) -> str | None:
    counts = {term: count(schema.all_of([schema.term(field, term), *context])) for term in terms}
    return max(filter(counts.get, counts), key=counts.__getitem__, default=None)


def _neighbours(snapshot: Snapshot, word: str) -> list[str]:
    """Indexed terms one edit away. A wrong digit makes another number, not a typo."""
    if len(word) < _SHORTEST or word.isdigit():
        return []
    same_head = snapshot.terms_from(word[:_HEAD])
    close = process.extract(word, same_head, scorer=OSA.distance, score_cutoff=1, limit=None)
    found = {term for term, _, _ in close}
    found.update(filter(snapshot.has_term, _head_edits(word)))
    return sorted(found - {word})


def _head_edits(word: str) -> set[str]:
    letters = "".join(each for each in _ALPHABETS if not set(each).isdisjoint(word))
    edits = set()
    for position in range(_HEAD):
        before, letter, after = word[:position], word[position], word[position + 1 :]
        edits |= {before + after, before + after[0] + letter + after[1:]}
        edits.update(before + other + after for other in letters)
        edits.update(before + other + letter + after for other in letters)
    return edits
