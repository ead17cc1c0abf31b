"""Finds the pairs worth comparing among many texts, without comparing each with every other.

A text's sketch is the smallest few hashes of its pairs of words. Near-copies share most of their
word pairs, so they share most of a sketch too.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from promptshelf.search.resemblance import sampled_words

Sketches = NDArray[np.uint32]  # a row for each text, padded with zeros

_SKETCH_SIZE = 32
_KEYS_PER_TEXT = 6
_RIVALS_PER_KEY = 8
_MOST_PARTNERS = 3
_LEAST_SHARED = 0.35  # of a sketch


def sketches_of(texts: Iterable[str]) -> Sketches:
    return np.fromiter(map(_sketch, texts), np.dtype((np.uint32, _SKETCH_SIZE)))


def _sketch(text: str) -> list[int]:
    words = sampled_words(text) or ascii(text).split()
    pairs = pairwise(["", *words, ""]) if text.strip() else ()
    hashes = sorted({crc32(f"{a} {b}".encode()) for a, b in pairs})[:_SKETCH_SIZE]
    return hashes + [0] * (_SKETCH_SIZE - len(hashes))


def likely_pairs(parts: list[Sketches]) -> Iterator[tuple[int, int]]:
    """Row numbers in the joined parts: each row with the few earlier ones that are most like it."""
    sketches = np.concatenate(parts)
    hashes, counts = np.unique(sketches, return_counts=True)
    counts[hashes == 0] = 0
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for row, sketch in enumerate(sketches):
        frequencies = counts[hashes.searchsorted(sketch)]
        least = max(1, np.count_nonzero(sketch) * _LEAST_SHARED)
        if np.count_nonzero(shared := frequencies > 1) < least:
            continue
        # The rarest, since boilerplate would lead to every prompt that has it.
        keys = sketch[shared][frequencies[shared].argsort(kind="stable")[:_KEYS_PER_TEXT]].tolist()
        own = set(sketch.tolist()) - {0}
        rivals = {rival for key in keys for rival in holders[key]}
        overlaps = [(-len(own.intersection(sketches[rival].tolist())), rival) for rival in rivals]
        for overlap, rival in sorted(overlaps)[:_MOST_PARTNERS]:
            if -overlap >= least:
                yield rival, row
        for key in sketch[shared].tolist():
            if len(holders[key]) < _RIVALS_PER_KEY:
                holders[key].append(row)
