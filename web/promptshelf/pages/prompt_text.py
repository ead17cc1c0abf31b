"""A prompt's text as its page shows it, before any field is filled."""

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.view import CatalogView


def text_for_reading(catalog: CatalogView, entry: Entry) -> str | None:
    return catalog.texts([entry])[entry.id]
