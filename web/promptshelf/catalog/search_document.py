"""What the search index is told about a prompt."""

from promptshelf.catalog.entry import Entry
from promptshelf.search import Document


def document_of(entry: Entry, text: str | None) -> Document:
    about_arguments = (
        words for each in entry.arguments for words in (each.name, each.title, each.description)
    )
    return Document(
        id=entry.id,
        server_id=entry.server.id,
        server_name=entry.server.name,
        name=entry.name,
        title=entry.title,
        description=entry.description or "",
        arguments="\n".join(filter(None, about_arguments)),
        tags=tuple(entry.tags),
        text=text or "",
        gateway_name=entry.gateway_name,
        changed_at=entry.changed_at.timestamp(),
        kind=entry.kind,
        owner=entry.owner or "",
        deprecated=entry.deprecated,
    )
