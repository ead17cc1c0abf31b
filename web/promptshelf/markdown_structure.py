"""Finds the code and the headings in Markdown, in one pass over the text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

# These start at the line break before the line, since the engine finds a character far sooner
# than it finds a `^`. With one put before the text, a match starts at the offset of its line.
_FENCE_LINE = re.compile(r"\n[ \t]*+(?:(`{3,}+)([^`\n]*+)|(~{3,}+)(.*+))$", re.M)
_HEADING = re.compile(r"\n(#{1,6})[ \t]++(\S.*+)")
_INLINE_CODE = re.compile(r"`[^`\n]++`")

Span = tuple[int, int]


class Spans:
    def __init__(self, spans: list[Span]) -> None:
        self._spans = spans

    def __contains__(self, offset: int) -> bool:
        index = bisect_right(self._spans, offset, key=lambda span: span[0])
        return index > 0 and offset < self._spans[index - 1][1]


@dataclass(frozen=True)
class Heading:
    offset: int
    level: int
    text: str


def code_blocks(text: str) -> Spans:
    """Fenced blocks, with their fences. One that is never closed runs to the end."""
    spans, fence, start = [], "", 0
    for line in _FENCE_LINE.finditer("\n" + text):
        marks, rest = (line[1], line[2]) if line[1] else (line[3], line[4])
        if not fence:
            fence, start = marks, line.start()
        elif marks.startswith(fence) and not rest.strip():
            spans.append((start, line.end() - 1))
            fence = ""
    return Spans([*spans, (start, len(text))] if fence else spans)


def inline_code(text: str) -> Spans:
    return Spans([code.span() for code in _INLINE_CODE.finditer(text)])


def headings(text: str, deepest: int = 6) -> Iterator[Heading]:
    blocks = code_blocks(text)
    for line in _HEADING.finditer("\n" + text):
        if len(line[1]) <= deepest and line.start() not in blocks:
            yield Heading(line.start(), len(line[1]), plain(line[2][:300]))


def plain(markdown: str) -> str:
    """A short piece of Markdown without its marks, on one line."""
    text = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", markdown)
    text = re.sub(r"(?<![\w*])(\*{1,3}|_{1,2})(?=\S)([^*]+?)(?<=\S)\1(?![\w*])", r"\2", text)
    return " ".join(re.sub(r"!?`([^`]*)`", r"\1", text).split())
