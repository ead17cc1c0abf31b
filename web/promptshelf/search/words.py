"""A word of the query, with everything that counts as a match for it."""

from dataclasses import dataclass
from os.path import commonprefix

from tantivy import Query as Clause

from promptshelf.search import schema
from promptshelf.search.schema import EVERYWHERE, FIELD_WEIGHTS
from promptshelf.search.snapshot import Snapshot
from promptshelf.search.text import stems

_SHORTEST_PREFIX = 3  # anything shorter begins some word in nearly every text
_HEADINGS = ("title", "name")
_OTHER_FORM = 0.95
_UNFINISHED = 0.7


@dataclass(frozen=True)
class Word:
    text: str
    forms: tuple[str, ...]  # indexed terms with the same stem, and the word itself
    prefix_fields: tuple[str, ...] = ()  # where it also matches as the start of a term
    parts: tuple["Word", ...] = ()  # of a camelCase word

    def match(self, field: str = EVERYWHERE) -> Clause:
        clauses = [schema.term(field, form) for form in self.forms]
        if field in self.prefix_fields:
            clauses.append(schema.starts_with(field, self.text))
        elif field == EVERYWHERE:
            clauses += (schema.starts_with(each, self.text) for each in self.prefix_fields)
        if self.parts:
            clauses.append(schema.all_of(part.match(field) for part in self.parts))
        return schema.any_of(clauses)

    def in_heading(self) -> Clause:
        return schema.any_of(self.match(field) for field in _HEADINGS)

    def score(self, points: float, up_to: str = "title") -> Clause:
        """Up to `points`, by the best field that has the word and by how exactly."""
        most = FIELD_WEIGHTS[up_to]
        clauses = [schema.worth(schema.term("title", self.text), points * most)]
        for field in FIELD_WEIGHTS:
            weight = min(FIELD_WEIGHTS[field], most)
            clauses.append(schema.worth(self._whole(field), points * weight * _OTHER_FORM))
            if field in self.prefix_fields and field != EVERYWHERE:
                unfinished = schema.starts_with(field, self.text)
                clauses.append(schema.worth(unfinished, points * weight * _UNFINISHED))
        return schema.best_of(clauses)

    def _whole(self, field: str) -> Clause:
        whole = schema.one_of(field, self.forms)
        if not self.parts:
            return whole
        return schema.any_of([whole, schema.all_of(part.match(field) for part in self.parts)])


def expand(snapshot: Snapshot, text: str, *, last: bool = False, prefix: bool = True) -> Word:
    """Finds the word's other forms in the index. The `last` word may be barely begun."""
    if len(text) < _SHORTEST_PREFIX:
        return Word(text, (text,), _HEADINGS if last else ())
    if not text.isalpha():
        return Word(text, (text,), tuple(FIELD_WEIGHTS) if last else ())
    [stem] = stems([text])
    # A stem's last letter varies among its forms: story and stories, write and writing.
    root = commonprefix([text, stem[:-1] if stem[-1] in "ei" else stem])
    neighbours = snapshot.terms_from(root if len(root) > 1 else text)
    pairs = zip(neighbours, stems(neighbours), strict=True)
    forms = {text, *(neighbour for neighbour, its_stem in pairs if its_stem == stem)}
    continues = prefix and any(each.startswith(text) and each not in forms for each in neighbours)
    return Word(text, tuple(sorted(forms)), tuple(FIELD_WEIGHTS) if continues else ())
