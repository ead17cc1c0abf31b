"""Turns text into terms, the same way for prompts, queries and highlights."""

import re
import unicodedata
from os.path import commonprefix

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

# Chinese and Japanese have no spaces, so each character is a term.
UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]+[\u0300-\u036f]*)+")

# Optional in a query, so that a sentence finds what its keywords would.
FILLER = frozenset(
    """
    a about an and any are as at be by can could do does for from help how i in into is it me my
    need of on or our please should some something that the this to us want we what which with
    would you your
    """.split()  # noqa: SIM905
)

ANALYZER = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(80)).build()
_STEMMER = (
    TextAnalyzerBuilder(Tokenizer.whitespace())
    .filter(Filter.stemmer("english"))
    .filter(Filter.stemmer("russian"))
    .build()
)

# The Russian stemmer needs й, which decomposes into и and a breve.
_ACCENT = re.compile("[\u0300-\u036f](?<!и\u0306)")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNDECOMPOSABLE = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
# Starts at the capital, which lets the engine skip quickly over everything else.
_HUMP = re.compile(r"[A-Z](?:(?<=[a-zà-ÿ0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")


def fold(text: str) -> str:
    """Drops case and accents, and sets unspaced characters apart."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", _SURROGATE.sub(" ", text)).casefold()
    text = unicodedata.normalize("NFC", _ACCENT.sub("", text))
    for letter, plain in _UNDECOMPOSABLE.items():
        text = text.replace(letter, plain)
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def terms(text: str) -> list[str]:
    return ANALYZER.analyze(fold(text))


def split_humps(text: str) -> str:
    """`parseHTTPReply` becomes `parse HTTP Reply`."""
    return _HUMP.sub(lambda hump: " " + hump[0], text)


def searchable(text: str) -> str:
    """Folded text in which a camelCase word stands both whole and in parts."""
    if not _HUMP.search(text):
        return fold(text)
    humped = " ".join(filter(_HUMP.search, set(text.split())))
    return fold(f"{text} {split_humps(humped)}")


def stems(words: list[str]) -> list[str]:
    return _STEMMER.analyze(" ".join(words))


def common_start(words: list[str]) -> str:
    return commonprefix(words)  # noqa: RUF071 (these are words, not paths)
