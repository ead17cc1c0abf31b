"""Named collections of prompts, shared by the team."""

from dataclasses import dataclass
from itertools import count

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from promptshelf.catalog import identity
from promptshelf.catalog.entry import Entry
from promptshelf.catalog.view import CatalogView
from promptshelf.curation.names import checked_name
from promptshelf.errors import Conflict, Invalid, NotFound
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import CollectionRow, MembershipRow, PromptRow

MAX_DESCRIPTION_LENGTH = 1000


@dataclass(frozen=True)
class Collection:
    slug: str
    name: str
    description: str


@dataclass(frozen=True)
class CollectionSummary:
    collection: Collection
    size: int


def listed(catalog: CatalogView) -> list[CollectionSummary]:
    sizes_query = (
        select(MembershipRow.slug, func.count())
        .join(PromptRow)
        .where(col(PromptRow.server_id).in_(catalog.searchable), ~col(PromptRow.removed))
        .group_by(MembershipRow.slug)
    )
    with catalog.read() as session:
        sizes = dict(session.exec(sizes_query).all())
        found = read_as(session, Collection, select(CollectionRow))
    ordered = sorted(found, key=lambda each: each.name.casefold())
    return [CollectionSummary(collection, sizes.get(collection.slug, 0)) for collection in ordered]


def find(catalog: CatalogView, slug: str) -> Collection:
    with catalog.read() as session:
        row = _find(session, slug)
    return Collection(row.slug, row.name, row.description)


def member_ids(catalog: CatalogView, slug: str) -> frozenset[str]:
    with catalog.read() as session:
        return frozenset(session.exec(select(MembershipRow.prompt_id).filter_by(slug=slug)))


def slugs_holding(catalog: CatalogView, entry: Entry) -> set[str]:
    with catalog.read() as session:
        return set(session.exec(select(MembershipRow.slug).filter_by(prompt_id=entry.id)))


def create(catalog: CatalogView, name: str, description: str = "") -> Collection:
    with catalog.write() as session:
        taken = set(session.exec(select(CollectionRow.slug)))
        plain = identity.slug(name).lower()[:60] or "collection"
        numbered = (f"{plain}-{number}" for number in count(2))
        slug = plain if plain not in taken else next(s for s in numbered if s not in taken)
        collection = CollectionRow(slug=slug, name="")
        _describe(session, collection, name, description)
        session.add(collection)
    return Collection(slug, collection.name, collection.description)


def edit(catalog: CatalogView, slug: str, name: str, description: str) -> None:
    """The slug stays, since editors may have it in a gateway address."""
    with catalog.write() as session:
        _describe(session, _find(session, slug), name, description)


def remove(catalog: CatalogView, slug: str) -> None:
    with catalog.write() as session:
        session.delete(_find(session, slug))


def set_member(catalog: CatalogView, slug: str, entry: Entry, is_member: bool) -> None:
    with catalog.write() as session:
        row = {"slug": _find(session, slug).slug, "prompt_id": entry.id}
        add = catalog.insert(MembershipRow).values(row).on_conflict_do_nothing()
        session.exec(add if is_member else delete(MembershipRow).filter_by(**row))


def _find(session: Session, slug: str) -> CollectionRow:
    if collection := session.get(CollectionRow, slug):
        return collection
    raise NotFound("There is no such collection.")


def _describe(session: Session, collection: CollectionRow, name: str, description: str) -> None:
    name = checked_name(name, "A collection")
    if len(description) > MAX_DESCRIPTION_LENGTH:
        raise Invalid(f"A description holds at most {MAX_DESCRIPTION_LENGTH:,} characters.")
    others = session.exec(select(CollectionRow.name).where(CollectionRow.slug != collection.slug))
    if name.casefold() in {other.casefold() for other in others}:
        raise Conflict(f"There is already a collection called {name}.")
    collection.name, collection.description = name, description.strip()
