"""Measures how nearly one prompt copies another."""

from typing import Literal

from rapidfuzz.distance import Indel

from promptshelf.search.model import Document
from promptshelf.search.text import split_humps, terms

NEAR_COPY = 0.8

Compared = Literal["text", "description"]

_SAMPLE = 4_000  # characters from each of the start, middle and end of a long text


def copied_part(a: Document, b: Document) -> Compared | None:
    """What the two nearly share. A shared description says nothing of texts that we lack."""
    if resemblance(a, b) < NEAR_COPY:
        return None
    return "text" if a.text.strip() and b.text.strip() else "description"


def resemblance(a: Document, b: Document) -> float:
    """From 0 to 1: by text when both have it, or else by name, description and arguments."""
    if a.text.strip() and b.text.strip():
        return _overlap(a.text, b.text)
    heading = max(_overlap(a.name, b.name), _overlap(a.title or a.name, b.title or b.name))
    aspects = [(heading, 2)]
    if a.description or b.description:
        # Unrelated prompts can share a short description, so a longer one weighs more.
        length = max(len(sampled_words(a.description)), len(sampled_words(b.description)))
        aspects.append((_overlap(a.description, b.description), min(length, 10)))
    if a.arguments or b.arguments:
        aspects.append((_overlap(a.arguments, b.arguments), 1))
    return sum(share * weight for share, weight in aspects) / sum(w for _, w in aspects)


def _overlap(a: str, b: str) -> float:
    """The share of words that the two have in common and in order."""
    share = Indel.normalized_similarity(
        sampled_words(a) or a.split(), sampled_words(b) or b.split()
    )
    if max(len(a), len(b)) > 3 * _SAMPLE:  # samples hide a difference in length
        return min(share, 2 * min(len(a), len(b)) / (len(a) + len(b)))
    return share


def sampled_words(text: str) -> list[str]:
    if len(text) > 3 * _SAMPLE:
        middle = (len(text) - _SAMPLE) // 2
        text = " ".join([text[:_SAMPLE], text[middle : middle + _SAMPLE], text[-_SAMPLE:]])
    return terms(split_humps(text))
