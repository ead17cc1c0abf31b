"""Named collections of prompts, shared by the team."""

from dataclasses import dataclass
from itertools import count

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from promptshelf.catalog import identity
from promptshelf.catalog.curation import checked_name
from promptshelf.catalog.entry import Entry
from promptshelf.catalog.shelf import Shelf
from promptshelf.errors import Conflict, Invalid, NotFound
from promptshelf.store.tables import Collection, Membership, Prompt

MAX_DESCRIPTION_LENGTH = 1000


@dataclass(frozen=True)
class Listed:
    collection: Collection
    size: int


def listed(shelf: Shelf) -> list[Listed]:
    sizes_query = (
        select(Membership.slug, func.count())
        .join(Prompt)
        .where(col(Prompt.server_id).in_(shelf.searchable), ~col(Prompt.removed))
        .group_by(Membership.slug)
    )
    with shelf.db.read() as session:
        sizes = dict(session.exec(sizes_query).all())
        ordered = sorted(session.exec(select(Collection)), key=lambda each: each.name.casefold())
    return [Listed(collection, sizes.get(collection.slug, 0)) for collection in ordered]


def find(shelf: Shelf, slug: str) -> Collection:
    with shelf.db.read() as session:
        return _find(session, slug)


def member_ids(shelf: Shelf, slug: str) -> frozenset[str]:
    """Only for narrowing a search, which applies the person's groups."""
    with shelf.db.read() as session:
        return frozenset(session.exec(select(Membership.prompt_id).filter_by(slug=slug)))


def slugs_holding(shelf: Shelf, entry: Entry) -> set[str]:
    with shelf.db.read() as session:
        return set(session.exec(select(Membership.slug).filter_by(prompt_id=entry.id)))


def create(shelf: Shelf, name: str, description: str = "") -> Collection:
    with shelf.db.write() as session:
        taken = set(session.exec(select(Collection.slug)))
        plain = identity.slug(name).lower()[:60] or "collection"
        numbered = (f"{plain}-{number}" for number in count(2))
        slug = plain if plain not in taken else next(s for s in numbered if s not in taken)
        collection = Collection(slug=slug, name="")
        _describe(session, collection, name, description)
        session.add(collection)
    return collection


def edit(shelf: Shelf, slug: str, name: str, description: str) -> None:
    """The slug stays, since editors may have it in a gateway address."""
    with shelf.db.write() as session:
        _describe(session, _find(session, slug), name, description)


def remove(shelf: Shelf, slug: str) -> None:
    with shelf.db.write() as session:
        session.delete(_find(session, slug))


def set_member(shelf: Shelf, slug: str, entry: Entry, is_member: bool) -> None:
    with shelf.db.write() as session:
        row = {"slug": _find(session, slug).slug, "prompt_id": entry.id}
        add = shelf.db.insert(Membership).values(row).on_conflict_do_nothing()
        session.exec(add if is_member else delete(Membership).filter_by(**row))


def _find(session: Session, slug: str) -> Collection:
    if collection := session.get(Collection, slug):
        return collection
    raise NotFound("There is no such collection.")


def _describe(session: Session, collection: Collection, name: str, description: str) -> None:
    name = checked_name(name, "A collection")
    if len(description) > MAX_DESCRIPTION_LENGTH:
        raise Invalid(f"A description holds at most {MAX_DESCRIPTION_LENGTH:,} characters.")
    others = session.exec(select(Collection.name).where(Collection.slug != collection.slug))
    if name.casefold() in {other.casefold() for other in others}:
        raise Conflict(f"There is already a collection called {name}.")
    collection.name, collection.description = name, description.strip()
