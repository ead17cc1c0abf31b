"""One prompt's versions."""

from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlalchemy import update
from sqlmodel import col, select

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.view import CatalogView
from promptshelf.descriptor import Descriptor
from promptshelf.errors import Invalid, NotFound
from promptshelf.sources.library.template import Template
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import VersionRow

MAX_NOTE_LENGTH = 1000


@dataclass(frozen=True)
class VersionSummary:
    """A version without its content, which can be large."""

    prompt_id: str
    number: int
    created_at: datetime
    change: str
    breaking: bool
    summary: str
    server_version: str
    note: str


@dataclass(frozen=True)
class Version(VersionSummary):
    descriptor: Descriptor
    text: str | None


Detail = TypeVar("Detail", bound=VersionSummary)


def versions(
    catalog: CatalogView, entry: Entry, detail: type[Detail], limit: int, offset: int = 0
) -> list[Detail]:
    """A prompt's versions, newest first."""
    query = select(VersionRow).filter_by(prompt_id=entry.id).order_by(col(VersionRow.number).desc())
    with catalog.read() as session:
        return read_as(session, detail, query.limit(limit).offset(offset))


def version(catalog: CatalogView, entry: Entry, number: int) -> Version:
    if not 1 <= number <= entry.version:
        raise NotFound(f"This prompt has no version {number}.")
    with catalog.read() as session:
        query = select(VersionRow).filter_by(prompt_id=entry.id, number=number)
        return read_as(session, Version, query)[0]


def template(catalog: CatalogView, entry: Entry, number: int) -> Template | None:
    """What renders this version of a file prompt, without its file."""
    query = select(col(VersionRow.template)).filter_by(prompt_id=entry.id, number=number)
    with catalog.read() as session:
        stored = session.exec(query).first()
    return Template.from_json(stored) if stored else None


def set_note(catalog: CatalogView, entry: Entry, number: int, note: str) -> None:
    if len(note) > MAX_NOTE_LENGTH:
        raise Invalid(f"A note holds at most {MAX_NOTE_LENGTH:,} characters.")
    key = {"prompt_id": entry.id, "number": version(catalog, entry, number).number}
    with catalog.write() as session:
        session.exec(update(VersionRow).filter_by(**key).values(note=note.strip()))
