"""One prompt's versions."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

from sqlalchemy import update
from sqlmodel import Session, col, select

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.view import CatalogView
from promptshelf.descriptor import Descriptor
from promptshelf.errors import Invalid, NotFound
from promptshelf.sources.library.template import Template
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import VersionRow
from promptshelf.versions.contents import shared_content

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
    author: str | None
    message: str | None
    commit: str | None


@dataclass(frozen=True)
class Version(VersionSummary):
    descriptor: Descriptor
    text: str | None
    content_digest: str | None
    files: dict[str, str] | None


Detail = TypeVar("Detail", bound=VersionSummary)


def versions(
    catalog: CatalogView, entry: Entry, detail: type[Detail], limit: int, offset: int = 0
) -> list[Detail]:
    """A prompt's versions, newest first."""
    query = select(VersionRow).filter_by(prompt_id=entry.id).order_by(col(VersionRow.number).desc())
    with catalog.read() as session:
        return [
            _with_text(session, each)
            for each in read_as(session, detail, query.limit(limit).offset(offset))
        ]


def version(catalog: CatalogView, entry: Entry, number: int) -> Version:
    if not 1 <= number <= entry.version:
        raise NotFound(f"This prompt has no version {number}.")
    with catalog.read() as session:
        query = select(VersionRow).filter_by(prompt_id=entry.id, number=number)
        return _with_text(session, read_as(session, Version, query)[0])


def template(catalog: CatalogView, entry: Entry, number: int) -> Template | None:
    """What renders this version of a file prompt, without its file."""
    query = select(col(VersionRow.template), col(VersionRow.content_digest))
    with catalog.read() as session:
        stored, digest = session.exec(query.filter_by(prompt_id=entry.id, number=number)).one()
        if stored is None and digest:
            stored = shared_content(session, entry.id, digest).template
    return Template.from_json(stored) if stored else None


def source(catalog: CatalogView, entry: Entry, number: int) -> str | None:
    """This version's file, as it was written."""
    query = select(col(VersionRow.source)).filter_by(prompt_id=entry.id, number=number)
    with catalog.read() as session:
        return session.exec(query).first()


def set_note(catalog: CatalogView, entry: Entry, number: int, note: str) -> None:
    if len(note) > MAX_NOTE_LENGTH:
        raise Invalid(f"A note holds at most {MAX_NOTE_LENGTH:,} characters.")
    key = {"prompt_id": entry.id, "number": version(catalog, entry, number).number}
    with catalog.write() as session:
        session.exec(update(VersionRow).filter_by(**key).values(note=note.strip()))


def _with_text(session: Session, version: Detail) -> Detail:
    if isinstance(version, Version) and version.text is None and version.content_digest:
        return replace(
            version, text=shared_content(session, version.prompt_id, version.content_digest).text
        )
    return version
