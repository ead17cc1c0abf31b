"""Decides what a query means: a command, all of its words, a typo or a loose sentence."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from tantivy import Query as Clause

from promptshelf.search import exact_match, schema, spelling
from promptshelf.search.highlight import Highlighter
from promptshelf.search.query_words import Word, expand
from promptshelf.search.snapshot import Snapshot
from promptshelf.search.text import FILLER, WORD, fold, split_humps, terms

_MOST_WORDS = 24
_MOST_CORRECTIONS = 6
_WORD_POINTS = 900  # shared among the words
_FILLER_POINTS = 2
_SPELLING_POINTS = 5


@dataclass(frozen=True)
class Plan:
    match: Clause
    tiers: Callable[[], Iterator[Clause]]  # score the matches; each outranks all that follow it
    highlighter: Highlighter
    correction: str | None = None
    partial: bool = False


class Planner:
    def __init__(self, snapshot: Snapshot, visibility: list[Clause]) -> None:
        self._snapshot = snapshot
        self._visibility = visibility

    def plan(self, text: str) -> Plan:
        command = exact_match.read_command(text)
        if command and self._count(schema.one_of("key", command.scores)):
            return self._command(command)
        if command and not self._count(schema.one_of("key", exact_match.title_scores(text))):
            text = command.body
        return self._strictest_possible(text)

    def _count(self, clause: Clause) -> int:
        return self._snapshot.count(schema.narrowed(clause, self._visibility))

    def _command(self, command: exact_match.Command) -> Plan:
        by_words = _all_words(command.head, self._words(command.head))
        named = schema.best_key(command.scores)
        spelled = schema.worth(schema.one_of("key", command.spellings), _SPELLING_POINTS)

        def tiers() -> Iterator[Clause]:
            yield schema.with_bonuses(named, [spelled])
            yield from by_words.tiers()

        return Plan(schema.any_of([named, by_words.match]), tiers, by_words.highlighter)

    def _strictest_possible(self, text: str) -> Plan:
        words = self._words(text)
        if not words:  # a title may be all emoji or punctuation
            titled = schema.best_key(exact_match.title_scores(text))
            return Plan(titled, lambda: iter([titled]), Highlighter())
        if plan := self._complete(text, words):
            return plan
        if correction := self._correct(text, words):
            words = self._words(correction)
            plan = self._complete(correction, words) or self._partial(correction, words)
            return replace(plan, correction=correction)
        return self._partial(text, words)

    def _complete(self, text: str, words: list[Word]) -> Plan | None:
        plan = _all_words(text, words)
        if not self._count(plan.match):
            return None
        if len(words) < 3 or FILLER.isdisjoint(terms(text)):
            return plan
        # A long text can hold every word of a sentence by chance, so also admit the prompts that
        # have half of the words in their title or name.
        fitting = schema.any_of((word.in_heading() for word in words), max(2, len(words) // 2))
        match = schema.any_of([plan.match, fitting])

        def tiers() -> Iterator[Clause]:
            yield _in_headings(text, words)
            yield schema.narrowed(self._by_rarity(text, words), [match])

        return Plan(match, tiers, plan.highlighter)

    def _partial(self, text: str, words: list[Word]) -> Plan:
        match = schema.any_of(word.match() for word in words)
        return Plan(
            match,
            lambda: iter([self._by_rarity(text, words)]),
            _highlighter(words),
            partial=self._count(match) > 0,
        )

    def _by_rarity(self, text: str, words: list[Word]) -> Clause:
        everything = self._count(Clause.all_query())
        counts = [(word, count) for word in words if (count := self._count(word.match()))]
        rarities = {word: math.log(1 + everything / count) for word, count in counts}
        unit = _WORD_POINTS / sum(rarities.values())
        scores = schema.any_of(word.score(rarity * unit) for word, rarity in rarities.items())
        return schema.with_bonuses(scores, _filler_bonuses(text))

    def _words(self, text: str) -> list[Word]:
        """The words that a prompt must have."""
        typed = terms(text)
        telling = [each for each in typed if each not in FILLER] or typed
        humped = {fold(each): terms(split_humps(each)) for each in WORD.findall(text)}
        words = []
        for each in list(dict.fromkeys(telling))[:_MOST_WORDS]:
            word = expand(self._snapshot, each, last=each == typed[-1])
            if len(parts := humped.get(each, [])) > 1:
                word = replace(word, parts=tuple(expand(self._snapshot, part) for part in parts))
            words.append(word)
        return words

    def _correct(self, text: str, words: list[Word]) -> str | None:
        known = [word for word in words if self._count(word.match())]
        fixes = {}
        for word in [word for word in words if word not in known][:_MOST_CORRECTIONS]:
            if fix := spelling.correct_unknown(self._snapshot, self._count, word, known):
                fixes[word.text] = fix
        if len(known) == len(words) <= _MOST_CORRECTIONS:
            for word in words:
                others = [other for other in words if other is not word]
                if fix := spelling.correct_known(self._snapshot, self._count, word, others):
                    fixes[word.text] = fix
                    break
        corrected = WORD.sub(lambda word: fixes.get(fold(word[0]), word[0]), text)
        return corrected if corrected != text else None


def _all_words(text: str, words: list[Word]) -> Plan:
    def tiers() -> Iterator[Clause]:
        yield _in_headings(text, words)  # usually fills the page, and is far cheaper to score
        scores = schema.all_of(word.score(_WORD_POINTS / len(words)) for word in words)
        yield schema.with_bonuses(scores, _filler_bonuses(text))

    return Plan(schema.all_of(word.match() for word in words), tiers, _highlighter(words))


def _in_headings(text: str, words: list[Word]) -> Clause:
    weights = {field: schema.FIELD_WEIGHTS[field] for field in schema.HEADINGS}
    scores = schema.all_of(word.score(_WORD_POINTS / len(words), weights) for word in words)
    whole = schema.best_key(exact_match.heading_scores(text))
    return schema.with_bonuses(scores, [whole, *_filler_bonuses(text)])


def _filler_bonuses(text: str) -> Iterator[Clause]:
    typed = terms(text)
    for filler in FILLER.intersection(typed):
        in_title = schema.starts_with if filler == typed[-1] else schema.term
        yield schema.worth(in_title("title", filler), _FILLER_POINTS)


def _highlighter(words: list[Word]) -> Highlighter:
    words = [*words, *(part for word in words for part in word.parts)]
    return Highlighter(
        forms={form: word.text for word in words for form in word.forms},
        prefixes=tuple(word.text for word in words if word.prefix_fields),
    )
