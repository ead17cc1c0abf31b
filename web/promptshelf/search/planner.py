"""Decides what a query's words ask for: a command, a title, a typo or a loose sentence."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import pairwise

from tantivy import Query as Clause

from promptshelf.search import exact_match, schema, spelling
from promptshelf.search.field_weights import FIELD_WEIGHTS, SENTENCE_WEIGHTS
from promptshelf.search.highlight import Highlighter
from promptshelf.search.query_words import Word, expand
from promptshelf.search.snapshot import Snapshot
from promptshelf.search.text import FILLER, WORD, fold, split_humps, terms

WORD_POINTS = 900  # shared among the words

_MOST_WORDS = 24
_MOST_CORRECTIONS = 6
_FILLER_POINTS = 2
_SPELLING_POINTS = 5


@dataclass(frozen=True)
class Plan:
    """Matches are ranked by each of `leaders` in turn, then by `fused`, then by `by_words`."""

    match: Clause
    complete: Clause  # the matches that have every word
    leaders: list[Clause]
    by_words: Callable[[], Clause] | None = None  # costly to build, and often not needed
    well_titled: Sequence[Clause] = ()  # those of the rest with half of the words in a heading
    fused: Mapping[str, float] = field(default_factory=dict)  # scores by id, from `fusion`
    highlighter: Highlighter = field(default_factory=Highlighter)
    correction: str | None = None


class Planner:
    def __init__(
        self, snapshot: Snapshot, visible: frozenset[str], is_word: Callable[[str], bool]
    ) -> None:
        """`is_word` tells a word of the language, which no prompt need have, from a typo."""
        self._is_word = is_word
        self._snapshot = snapshot
        self._visibility = snapshot.visibility(visible)
        self._size = snapshot.size(visible)

    def plan(self, text: str) -> Plan:
        command = exact_match.read_command(text)
        if command and self._count(schema.one_of("key", command.scores)):
            return self._command(command)
        if command and not self._count(schema.one_of("key", exact_match.title_scores(text))):
            text = command.body
        words = self._words(text)
        if not words:  # a title may be all emoji or punctuation
            titled = schema.best_key(exact_match.title_scores(text))
            return Plan(titled, titled, [titled])
        if not self._count(_having_all(words)) and (correction := self._correct(text, words)):
            return replace(self._ranked(correction, self._words(correction)), correction=correction)
        return self._ranked(text, words)

    def _count(self, clause: Clause) -> int:
        return self._snapshot.count(schema.narrowed(clause, self._visibility))

    def _command(self, command: exact_match.Command) -> Plan:
        named = schema.best_key(command.scores)
        spelled = schema.worth(schema.one_of("key", command.spellings), _SPELLING_POINTS)
        words = self._words(command.head)
        leaders = [
            schema.with_bonuses(named, [spelled]),
            _in_headings(command.head, words),
            schema.all_of(word.score(WORD_POINTS / len(words)) for word in words),
        ]
        match = schema.any_of([named, _having_all(words)])
        return Plan(match, match, leaders, highlighter=_highlighter(words))

    def _ranked(self, text: str, words: list[Word]) -> Plan:
        """Any word is enough to match. Demanding all would let a long text hide a good title."""
        headed = (word.in_heading() for word in words)
        return Plan(
            match=schema.any_of(word.match() for word in words),
            complete=_having_all(words),
            leaders=[_in_headings(text, words)],  # often fills the page, and is cheap to score
            by_words=cache(partial(self._by_rarity, text, words)),
            well_titled=[schema.any_of(headed, math.ceil(len(words) / 2))] if words[1:] else [],
            highlighter=_highlighter(words),
        )

    def _by_rarity(self, text: str, words: list[Word]) -> Clause:
        # What a real word happens to begin, as `cons` does `consider`, says little about it.
        whole = {word for word in words if self._is_word(word.text)}
        matches = [(replace(w, prefix_fields=()) if w in whole else w).match() for w in words]
        counts = map(self._count, matches) if len(words) > 1 else [1]
        rarities = [math.log(2 + self._size / max(count, 1)) for count in counts]
        unit = WORD_POINTS / sum(rarities)
        scores = schema.any_of(
            word.score(rarity * unit, SENTENCE_WEIGHTS, whole=word in whole)
            for word, rarity in zip(words, rarities, strict=True)
        )
        titled = schema.best_key(exact_match.contained_title_scores(text))
        return schema.with_bonuses(scores, [titled, *_filler_bonuses(text)])

    def _words(self, text: str) -> list[Word]:
        """The words that count, each once."""
        typed = terms(text)
        telling = [each for each in typed if each not in FILLER] or typed
        humped = {fold(each): terms(split_humps(each)) for each in WORD.findall(text)}
        words = {}
        for each in list(dict.fromkeys(telling))[:_MOST_WORDS]:
            word = expand(self._snapshot, each, last=each == typed[-1])
            if len(parts := humped.get(each, [])) > 1:
                word = replace(word, parts=tuple(expand(self._snapshot, part) for part in parts))
            words[each] = word
        for pair in pairwise(typed[:_MOST_WORDS]):
            if self._snapshot.has_term(compound := "".join(pair)):
                for each in words.keys() & pair:
                    words[each] = replace(words[each], compounds=(*words[each].compounds, compound))
        return list(words.values())

    def _correct(self, text: str, words: list[Word]) -> str | None:
        known = [word for word in words if self._count(word.match())]
        typos = [word for word in words if word not in known and not self._is_word(word.text)]
        fixes = {}
        for word in typos[:_MOST_CORRECTIONS]:
            if fix := spelling.correct_unknown(self._snapshot, self._count, word, known):
                fixes[word.text] = fix
        if not typos and 1 < len(words) <= _MOST_CORRECTIONS:
            for word in words:
                others = [other for other in words if other is not word]
                if fix := spelling.correct_known(self._snapshot, self._count, word, others):
                    fixes[word.text] = fix
                    break
        corrected = WORD.sub(lambda word: fixes.get(fold(word[0]), word[0]), text)
        return corrected if corrected != text else None


def _having_all(words: list[Word]) -> Clause:
    return schema.all_of(word.match() for word in words)


def _in_headings(text: str, words: list[Word]) -> Clause:
    weights = {field: FIELD_WEIGHTS[field] for field in schema.HEADINGS}
    scores = schema.all_of(word.score(WORD_POINTS / len(words), weights) for word in words)
    whole = schema.best_key(exact_match.heading_scores(text))
    return schema.with_bonuses(scores, [whole, *_filler_bonuses(text)])


def _filler_bonuses(text: str) -> Iterator[Clause]:
    typed = terms(text)
    for filler in FILLER.intersection(typed):
        in_title = schema.starts_with if filler == typed[-1] else schema.term
        yield schema.worth(in_title("title", filler), _FILLER_POINTS)


def _highlighter(words: list[Word]) -> Highlighter:
    words = [*words, *(part for word in words for part in word.parts)]
    compounds = {compound: compound for word in words for compound in word.compounds}
    return Highlighter(
        forms=compounds | {form: word.text for word in words for form in word.forms},
        prefixes=tuple(word.text for word in words if word.prefix_fields),
    )
