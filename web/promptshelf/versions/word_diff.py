"""Word-level differences between two texts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

Kind = Literal["same", "removed", "added"]

CONTEXT_LINES = 3
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+|\s+|.")
# Limits on the product of the two lengths. Indel aligns best, but needs one bit for each pair of
# items. Past the second limit, the texts are shown as replaced whole.
_MOST_PAIRS_FOR_INDEL = 10**8
_MOST_PAIRS = 10**10


@dataclass(frozen=True)
class Block:
    """Whole lines: unchanged, changed, or unchanged and far from any change."""

    pieces: list[tuple[Kind, str]]
    folded_lines: int = 0

    @property
    def is_change(self) -> bool:
        return any(kind != "same" for kind, _ in self.pieces)


def diff(old: str, new: str) -> list[Block]:
    runs = list(_runs(old.splitlines(keepends=True), new.splitlines(keepends=True)))
    blocks: list[Block] = []
    for position, (before, after) in enumerate(runs):
        if before != after:
            blocks.append(Block(_word_pieces("".join(before), "".join(after))))
        else:
            lead = CONTEXT_LINES if position > 0 or len(runs) == 1 else 0
            blocks += _fold(before, lead, CONTEXT_LINES if position < len(runs) - 1 else 0)
    return blocks


def _fold(lines: Sequence[str], lead: int, tail: int) -> list[Block]:
    folded = len(lines) - lead - tail
    if folded < CONTEXT_LINES:
        return [Block([("same", "".join(lines))])]
    parts = (lines[:lead], 0), (lines[lead : lead + folded], folded), (lines[lead + folded :], 0)
    return [Block([("same", "".join(part))], count) for part, count in parts if part]


def _word_pieces(old: str, new: str) -> list[tuple[Kind, str]]:
    runs = [("".join(a), "".join(b)) for a, b in _runs(_WORD.findall(old), _WORD.findall(new))]
    # A space between two changed words reads better as part of one change.
    is_kept = [
        before == after and not (before == " " and 0 < position < len(runs) - 1)
        for position, (before, after) in enumerate(runs)
    ]
    pieces: list[tuple[Kind, str]] = []
    for kept, group in groupby(zip(is_kept, runs, strict=True), key=lambda pair: pair[0]):
        before, after = map("".join, zip(*(run for _, run in group), strict=True))
        pieces += [("same", before)] if kept else [("removed", before), ("added", after)]
    return [(kind, text) for kind, text in pieces if text]


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Splits both sequences into pairs that are, by turns, equal and different."""
    for _, group in groupby(_aligned(old, new), key=lambda pair: pair[0] == pair[1]):
        pairs = list(group)
        yield [x for before, _ in pairs for x in before], [x for _, after in pairs for x in after]


def _aligned(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    numbers: dict[str, int] = {}
    left, right = ([numbers.setdefault(x, len(numbers)) for x in side] for side in (old, new))
    shared = Prefix.similarity(left, right) + Postfix.similarity(left, right)
    pairs = max(len(left) - shared, 0) * max(len(right) - shared, 0)
    if pairs > _MOST_PAIRS:
        yield old, new
        return
    opcodes = Indel.opcodes if pairs <= _MOST_PAIRS_FOR_INDEL else Levenshtein.opcodes
    for step in opcodes(left, right):
        yield old[step.src_start : step.src_end], new[step.dest_start : step.dest_end]
