"""What people attach to a prompt: stars, tags and saved examples."""

import secrets
from collections.abc import Sequence

from sqlalchemy import bindparam, delete, update
from sqlmodel import col, select

from promptshelf.catalog import servers
from promptshelf.catalog.descriptor import MAX_TAG_LENGTH, tidy_tags
from promptshelf.catalog.entry import Entry
from promptshelf.catalog.shelf import Shelf
from promptshelf.errors import Conflict, Invalid, NotFound
from promptshelf.store.tables import Example, Prompt, Star

MAX_TAGS = 20
MAX_NAME_LENGTH = 80

_STARRED = select(Star.prompt_id).where(Star.person == bindparam("person"))


def starred_ids(shelf: Shelf) -> frozenset[str]:
    return frozenset(row.prompt_id for row in shelf.db.rows(_STARRED, person=shelf.person))


def set_star(shelf: Shelf, entry: Entry, starred: bool) -> None:
    star = {"person": shelf.person, "prompt_id": entry.id}
    add = shelf.db.insert(Star).values(star).on_conflict_do_nothing()
    with shelf.db.write() as session:
        session.exec(add if starred else delete(Star).filter_by(**star))


def set_tags(shelf: Shelf, entry: Entry, tags: list[str]) -> None:
    """Replaces the tags added here. Those that the prompt itself publishes always stay."""
    own = [tag for tag in tidy_tags(tags) if tag not in entry.published_tags]
    if len(own) > MAX_TAGS or any(len(tag) > MAX_TAG_LENGTH for tag in own):
        raise Invalid(f"A prompt takes up to {MAX_TAGS} tags of {MAX_TAG_LENGTH} characters each.")
    with shelf.db.write() as session:
        revision = servers.next_revision(session, entry.server.id)
        session.exec(update(Prompt).filter_by(id=entry.id).values(tags=own, revision=revision))
    shelf.mirror.catch_up(entry.server.id)


def examples(shelf: Shelf, entry: Entry) -> Sequence[Example]:
    query = select(Example).filter_by(prompt_id=entry.id).order_by(col(Example.created_at))
    with shelf.db.read() as session:
        return session.exec(query).all()


def example(shelf: Shelf, entry: Entry, example_id: str) -> Example:
    with shelf.db.read() as session:
        query = select(Example).filter_by(prompt_id=entry.id, id=example_id)
        if found := session.exec(query).first():
            return found
    raise NotFound("There is no such example.")


def save_example(shelf: Shelf, entry: Entry, name: str, arguments: dict[str, str]) -> str:
    name = checked_name(name, "An example")
    with shelf.db.write() as session:
        if session.exec(select(Example.id).filter_by(prompt_id=entry.id, name=name)).first():
            raise Conflict(f"There is already an example called {name}; choose another name.")
        id = secrets.token_hex(8)
        session.add(Example(id=id, prompt_id=entry.id, name=name, arguments=arguments))
    return id


def delete_example(shelf: Shelf, entry: Entry, example_id: str) -> None:
    with shelf.db.write() as session:
        session.exec(delete(Example).filter_by(prompt_id=entry.id, id=example_id))


def checked_name(name: str, of_what: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise Invalid(f"{of_what} needs a name of at most {MAX_NAME_LENGTH} characters.")
    return name
