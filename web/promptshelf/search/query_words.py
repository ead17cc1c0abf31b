"""A word of the query, with everything that counts as a match for it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tantivy import Query as Clause

from promptshelf.search import schema
from promptshelf.search.field_weights import EVERYWHERE, FIELD_WEIGHTS
from promptshelf.search.schema import HEADINGS
from promptshelf.search.snapshot import Snapshot
from promptshelf.search.text import common_start, stems

_SHORTEST_PREFIX = 3  # anything shorter begins some word in nearly every text
_OTHER_FORM = 0.95
_UNFINISHED = 0.7
_COINCIDENCE = 0.2


@dataclass(frozen=True)
class Word:
    text: str
    forms: tuple[str, ...]  # indexed terms with the same stem, and the word itself
    prefix_fields: tuple[str, ...] = ()  # where it also matches as the start of a term
    parts: tuple["Word", ...] = ()  # of a camelCase word
    compounds: tuple[str, ...] = ()  # with its neighbour: `screenwriter`, for `screen writer`

    def match(self, field: str = EVERYWHERE) -> Clause:
        if field in self.prefix_fields:
            others = [form for form in self.forms if not form.startswith(self.text)]
            return schema.any_of(
                [schema.starts_with(field, self.text), *self._whole(field, others)]
            )
        begun = self.prefix_fields if field == EVERYWHERE else ()
        prefixes = [schema.starts_with(each, self.text) for each in begun]
        return schema.any_of([*prefixes, *self._whole(field, self.forms)])

    def in_heading(self) -> Clause:
        return schema.any_of(self.match(field) for field in HEADINGS)

    def score(
        self, points: float, weights: Mapping[str, float] = FIELD_WEIGHTS, *, whole: bool = False
    ) -> Clause:
        """Up to `points`, by the best field that has the word and by how exactly.

        A word that is probably `whole` earns little as the start of another.
        """
        as_start = _COINCIDENCE if whole else _UNFINISHED
        clauses = [schema.worth(schema.term("title", self.text), points * weights["title"])]
        for field, weight in weights.items():
            for form in self._whole(field, self.forms):
                clauses.append(schema.worth(form, points * weight * _OTHER_FORM))
            if field in self.prefix_fields:
                unfinished = schema.starts_with(field, self.text)
                clauses.append(schema.worth(unfinished, points * weight * as_start))
        return schema.best_of(clauses)

    def _whole(self, field: str, forms: Iterable[str]) -> list[Clause]:
        clauses = [schema.term(field, form) for form in (*forms, *self.compounds)]
        if self.parts:
            clauses.append(schema.all_of(part.match(field) for part in self.parts))
        return clauses


def expand(snapshot: Snapshot, text: str, *, last: bool = False, prefix: bool = True) -> Word:
    """Finds the word's other forms in the index. The `last` word may be barely begun."""
    if len(text) < _SHORTEST_PREFIX:
        return Word(text, (text,), HEADINGS if last else ())
    if not text.isalpha():
        return Word(text, (text,), tuple(FIELD_WEIGHTS) if last else ())
    [stem] = stems([text])
    # A stem's last letter varies among its forms: story and stories, write and writing.
    root = common_start([text, stem[:-1] if stem[-1] in "ei" else stem])
    neighbours = snapshot.terms_from(root if len(root) > 1 else text)
    pairs = zip(neighbours, stems(neighbours), strict=True)
    forms = {text, *(neighbour for neighbour, its_stem in pairs if its_stem == stem)}
    continues = prefix and any(each.startswith(text) and each not in forms for each in neighbours)
    return Word(text, tuple(sorted(forms)), tuple(FIELD_WEIGHTS) if continues else ())
