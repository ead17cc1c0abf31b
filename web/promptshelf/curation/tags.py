"""The tags that editors add to a prompt."""

from sqlalchemy import update

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.published_tags import MAX_TAG_LENGTH, tidy_tags
from promptshelf.catalog.revisions import next_revision
from promptshelf.catalog.view import CatalogView
from promptshelf.errors import Invalid
from promptshelf.store.tables import PromptRow

MAX_TAGS = 20


def set_added_tags(catalog: CatalogView, entry: Entry, tags: list[str]) -> None:
    """Replaces the tags added here. Those that the prompt itself publishes always stay."""
    own = [tag for tag in tidy_tags(tags) if tag not in entry.published_tags]
    if len(own) > MAX_TAGS or any(len(tag) > MAX_TAG_LENGTH for tag in own):
        raise Invalid(f"A prompt takes up to {MAX_TAGS} tags of {MAX_TAG_LENGTH} characters each.")
    with catalog.write() as session:
        revision = next_revision(session, entry.server.id)
        session.exec(
            update(PromptRow).filter_by(id=entry.id).values(added_tags=own, revision=revision)
        )
    catalog.reindex(entry.server)
