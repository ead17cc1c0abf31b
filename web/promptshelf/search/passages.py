"""The parts of a prompt that its vector is made from."""

import hashlib
import re

from promptshelf.search.model import Document

Passages = tuple[tuple[str, float], ...]  # each text with its weight

_LENGTH = 1_000  # characters; more than the model reads
_MARKUP = re.compile(r"[#*`|>_=~{}\s]+")


def passages_of(document: Document) -> Passages:
    """Server names, tags and arguments are left out, so that copies share one vector."""
    title, text = _plain(document.title or document.name), _plain(document.text)
    description = _plain(document.description)
    if description and text:
        return (f"{title}. {description}", 1), (text, 0.5), (title, 0.5)
    if description or text:
        return (f"{title}. {description or text}", 1), (title, 0.4)
    return ((title, 1),)


def digest_of(passages: Passages) -> str:
    """Covers the weights too, so a change to this recipe never reuses an old vector."""
    return hashlib.sha256(ascii(passages).encode()).hexdigest()[:32]


def _plain(text: str) -> str:
    """Markup would use up the few tokens that the model reads."""
    return _MARKUP.sub(" ", text[: 2 * _LENGTH]).strip()[:_LENGTH]
