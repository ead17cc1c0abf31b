"""Reading versions: of one prompt, and across the catalog."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, update
from sqlalchemy.orm import defer
from sqlmodel import col, select

from promptshelf.catalog import identity
from promptshelf.catalog.entry import Entry
from promptshelf.catalog.shelf import Shelf
from promptshelf.errors import Invalid, NotFound
from promptshelf.store.tables import Version

MAX_NOTE_LENGTH = 1000
_WITHOUT_TEXT = defer(Version.text)  # type: ignore[arg-type]


@dataclass(frozen=True)
class NewsFilter:
    server: str = ""  # its name
    breaking: bool = False
    edits: bool = False  # leaves out new prompts, of which a new server brings many


@dataclass(frozen=True)
class News:
    entry: Entry
    version: Version


def versions(
    shelf: Shelf, entry: Entry, limit: int, offset: int = 0, *, with_text: bool = False
) -> Sequence[Version]:
    """Newest first. There are as many as the number of the newest."""
    query = select(Version).filter_by(prompt_id=entry.id).order_by(col(Version.number).desc())
    query = query.limit(limit).offset(offset)
    with shelf.db.read() as session:
        return session.exec(query if with_text else query.options(_WITHOUT_TEXT)).all()


def version(shelf: Shelf, entry: Entry, number: int) -> Version:
    if not 1 <= number <= entry.prompt.version:
        raise NotFound(f"This prompt has no version {number}.")
    with shelf.db.read() as session:
        return session.get_one(Version, (entry.id, number))


def set_note(shelf: Shelf, entry: Entry, number: int, note: str) -> None:
    if len(note) > MAX_NOTE_LENGTH:
        raise Invalid(f"A note holds at most {MAX_NOTE_LENGTH:,} characters.")
    key = {"prompt_id": entry.id, "number": version(shelf, entry, number).number}
    with shelf.db.write() as session:
        session.exec(update(Version).filter_by(**key).values(note=note.strip()))


def news(shelf: Shelf, which: NewsFilter, limit: int, offset: int = 0) -> tuple[int, list[News]]:
    """How many versions there are across the catalog, and those in the window, newest first."""
    conditions = [col(Version.server_id).in_(shelf.servers)]
    if which.server:
        conditions.append(col(Version.server_id).in_([identity.server_id(which.server)]))
    if which.breaking:
        conditions.append(col(Version.breaking).is_(True))
    if which.edits:
        conditions.append(col(Version.change).not_in(["added"]))
    newest_first = col(Version.created_at).desc(), col(Version.prompt_id).desc()
    query = select(Version).options(_WITHOUT_TEXT).where(*conditions).order_by(*newest_first)
    with shelf.db.read() as session:
        total = session.exec(select(func.count()).select_from(Version).where(*conditions)).one()
        found = session.exec(query.limit(limit).offset(offset)).all()
    entries = {entry.id: entry for entry in shelf.entries([each.prompt_id for each in found])}
    return total, [News(entries[v.prompt_id], v) for v in found if v.prompt_id in entries]
