"""Compares a listing with what is stored, to find the little that needs writing."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from sqlmodel import Session, col, select

from promptshelf.catalog import identity
from promptshelf.catalog.capture import Capture, Subject, is_captured, placeholders_for
from promptshelf.catalog.descriptor import without_meta
from promptshelf.catalog.icons import NO_ICONS, IconIds
from promptshelf.catalog.mirror import CURRENT_VERSION
from promptshelf.jsontypes import Json
from promptshelf.sources.spec import FILE_DIGEST_KEY, CaptureMode
from promptshelf.store.database import Database
from promptshelf.store.tables import Prompt, Version
from promptshelf.upstream.replies import Listing

T = TypeVar("T")
ROWS_PER_TRANSACTION = 1000


@dataclass(slots=True)
class Arrival:
    """A listed prompt that is new, or not as it is stored."""

    id: str
    descriptor: Json
    digest: str
    icons: IconIds = NO_ICONS
    capture: Capture | None = None


@dataclass(frozen=True)
class Difference:
    new: list[Arrival]
    altered: list[Arrival]
    gone: list[str]
    iconless: list[Arrival]  # unchanged, but their icons may load this time


def difference(db: Database, server_id: str, listing: Listing, *, retry_icons: bool) -> Difference:
    columns = select(Prompt.id, Prompt.digest, Prompt.removed, Prompt.icon_id)
    with db.read() as session:
        stored = {row[0]: row for row in session.exec(columns.where(Prompt.server_id == server_id))}
    new, altered, iconless = [], [], []
    for descriptor in listing.prompts:
        id = identity.prompt_id(server_id, descriptor["name"])
        digest = identity.digest(json.dumps(descriptor, sort_keys=True))
        # A file's digest only says when to capture; the history speaks of the text itself.
        arrival = Arrival(id, without_meta(descriptor, FILE_DIGEST_KEY), digest)
        if id not in stored:
            new.append(arrival)
            continue
        _, stored_digest, removed, icon_id = stored.pop(id)
        if digest != stored_digest or removed:
            altered.append(arrival)
        elif retry_icons and "icons" in descriptor and icon_id is None:
            iconless.append(arrival)
    spared = {identity.prompt_id(server_id, name) for name in listing.rejected_names}
    gone = [id for id, (_, _, removed, _) in stored.items() if not removed and id not in spared]
    return Difference(new, altered, gone, iconless)


def first_subjects(new: list[Arrival]) -> list[Subject]:
    return [Subject(a.id, a.descriptor["name"], placeholders_for(a.descriptor)) for a in new]


def altered_subjects(db: Database, altered: list[Arrival], mode: CaptureMode) -> list[Subject]:
    descriptors = {arrival.id: arrival.descriptor for arrival in altered}
    with db.read() as session:
        return [
            Subject.of(prompt, version.text, descriptors[prompt.id])
            for ids in batches(list(descriptors))
            for prompt, version in with_current_version(session, ids)
            if is_captured(prompt, mode)
        ]


def with_current_version(session: Session, ids: Sequence[str]) -> Sequence[tuple[Prompt, Version]]:
    query = select(Prompt, Version).join(Version, CURRENT_VERSION)
    return session.exec(query.where(col(Prompt.id).in_(ids))).all()


def batches(items: Sequence[T], size: int = ROWS_PER_TRANSACTION) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
