"""The prompts that are like a given one."""

from dataclasses import dataclass

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.search_document import document_of
from promptshelf.catalog.view import CatalogView
from promptshelf.search import NEAR_COPY, resemblance


@dataclass(frozen=True)
class SimilarPrompt:
    entry: Entry
    is_near_copy: bool


def similar_to(catalog: CatalogView, entry: Entry) -> list[SimilarPrompt]:
    """Near-copies on other servers come first."""
    own = document_of(entry, catalog.texts([entry])[entry.id])
    others = catalog.similar(own, limit=8)
    texts = catalog.texts(others)

    def is_near_copy(other: Entry) -> bool:
        document = document_of(other, texts[other.id])
        return other.server.id != entry.server.id and resemblance(own, document) >= NEAR_COPY

    found = [SimilarPrompt(other, is_near_copy(other)) for other in others]
    copies = [each for each in found if each.is_near_copy]
    return copies + [each for each in found if not each.is_near_copy][: max(0, 4 - len(copies))]
