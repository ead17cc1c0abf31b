"""Whether a person's starred prompts have changed since they last looked."""

from contextlib import suppress

from sqlalchemy import ColumnElement, func, update
from sqlmodel import col, select

from promptshelf.catalog.view import CatalogView
from promptshelf.errors import Unavailable
from promptshelf.store.columns import now
from promptshelf.store.tables import PromptRow, StarRow


def count_unseen(catalog: CatalogView) -> int:
    query = select(func.count()).select_from(StarRow).join(PromptRow).where(_is_own(catalog))
    # Every page's header asks, and a page that needs no database should outlast one that is down.
    with suppress(Unavailable), catalog.read() as session:
        return session.exec(query.where(col(PromptRow.changed_at) > col(StarRow.seen_at))).one()
    return 0


def mark_seen(catalog: CatalogView) -> None:
    if count_unseen(catalog):
        with catalog.write() as session:
            session.exec(update(StarRow).where(_is_own(catalog)).values(seen_at=now()))


def _is_own(catalog: CatalogView) -> ColumnElement[bool]:
    return col(StarRow.person) == catalog.person
