"""Decides what a query means: a command, all of its words, a typo or a loose sentence."""

import math
from dataclasses import dataclass, replace

from tantivy import Query as Clause

from promptshelf.search import keys, schema, spelling
from promptshelf.search.highlight import Highlighter
from promptshelf.search.snapshot import Snapshot
from promptshelf.search.text import FILLER, WORD, fold, split_humps, terms
from promptshelf.search.words import Word, expand

_MOST_WORDS = 24
_MOST_CORRECTIONS = 6
_WORD_POINTS = 900  # shared among the words
_FILLER_POINTS = 2
_SPELLING_POINTS = 5


@dataclass(frozen=True)
class Plan:
    match: Clause
    scores: list[Clause]
    highlighter: Highlighter
    correction: str | None = None
    partial: bool = False


class Planner:
    def __init__(self, snapshot: Snapshot, visibility: list[Clause]) -> None:
        self._snapshot = snapshot
        self._visibility = visibility

    def plan(self, text: str) -> Plan:
        command = keys.read_command(text)
        if command is None:
            return self._loosest_needed(text)
        if self.count(schema.one_of("key", command.scores)):
            return self._command(command)
        return self._loosest_needed(command.body)

    def count(self, clause: Clause) -> int:
        return self._snapshot.count(schema.narrowed(clause, self._visibility))

    def rarity(self, count: int) -> float:
        return math.log(1 + self.count(Clause.all_query()) / count) if count else 0

    def _command(self, command: keys.Command) -> Plan:
        by_words = self._strict(command.head, self._words(command.head))
        named = schema.best_key(command.scores)
        spelled = schema.worth(schema.one_of("key", command.spellings), _SPELLING_POINTS)
        score = schema.best_of([schema.scored(named, [named, spelled]), *by_words.scores])
        return replace(by_words, match=schema.any_of([named, by_words.match]), scores=[score])

    def _loosest_needed(self, text: str) -> Plan:
        words = self._words(text)
        plan = self._strict(text, words)
        if not words or self.count(plan.match):
            return self._widen_sentence(plan, text, words)
        correction = self._correct(text, words)
        if correction:
            text, words = correction, self._words(correction)
            plan = replace(self._strict(text, words), correction=correction)
            if self.count(plan.match):
                return self._widen_sentence(plan, text, words)
        match = schema.any_of(word.match() for word in words)
        partial = self.count(match) > 0
        return replace(plan, match=match, scores=self._by_rarity(text, words), partial=partial)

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

    def _strict(self, text: str, words: list[Word]) -> Plan:
        match = schema.all_of(word.match() for word in words)
        if not words:  # a title may be all emoji or punctuation
            match = schema.one_of("key", keys.title_scores(text))
        scores = self._scores(text, words, [1] * len(words))
        return Plan(match, scores, _highlighter(words))

    def _widen_sentence(self, plan: Plan, text: str, words: list[Word]) -> Plan:
        """A long text has most words by chance, and must not shut out a fitting title."""
        if len(words) < 3 or FILLER.isdisjoint(terms(text)):
            return plan
        fitting = schema.any_of((word.in_heading() for word in words), max(2, len(words) // 2))
        return replace(plan, match=schema.any_of([plan.match, fitting]))

    def _by_rarity(self, text: str, words: list[Word]) -> list[Clause]:
        return self._scores(text, words, [self.rarity(self.count(w.match())) for w in words])

    def _scores(self, text: str, words: list[Word], weights: list[float]) -> list[Clause]:
        unit = _WORD_POINTS / (sum(weights) or 1)
        scores = [word.score(weight * unit) for word, weight in zip(words, weights, strict=True)]
        typed = terms(text)
        for filler in sorted(FILLER.intersection(typed))[:_MOST_WORDS]:
            begun = schema.starts_with if filler == typed[-1] else schema.term
            scores.append(schema.worth(begun("title", filler), _FILLER_POINTS))
        return [*scores, schema.best_key(keys.title_scores(text))]

    def _correct(self, text: str, words: list[Word]) -> str | None:
        known = [word for word in words if self.count(word.match())]
        fixes = {}
        for word in [word for word in words if word not in known][:_MOST_CORRECTIONS]:
            if fix := spelling.correct_unknown(self._snapshot, self.count, word, known):
                fixes[word.text] = fix
        if len(known) == len(words) <= _MOST_CORRECTIONS:
            for word in words:
                others = [other for other in words if other is not word]
                if fix := spelling.correct_known(self._snapshot, self.count, word, others):
                    fixes[word.text] = fix
                    break
        corrected = WORD.sub(lambda word: fixes.get(fold(word[0]), word[0]), text)
        return corrected if corrected != text else None


def _highlighter(words: list[Word]) -> Highlighter:
    words = [*words, *(part for word in words for part in word.parts)]
    return Highlighter(
        forms={form: word.text for word in words for form in word.forms},
        prefixes=tuple(word.text for word in words if word.prefix_fields),
    )
