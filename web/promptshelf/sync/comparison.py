"""Compares a listing with what is stored, to find the little that needs writing."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from promptshelf.catalog import identity
from promptshelf.descriptor import Descriptor
from promptshelf.sources.spec import FILE_DIGEST_KEY, CaptureMode
from promptshelf.store.batches import batches
from promptshelf.store.database import Database
from promptshelf.store.tables import CURRENT_VERSION, PromptRow, VersionRow
from promptshelf.sync.capture import Capture, CaptureTarget, is_captured, placeholders_for
from promptshelf.sync.icon_loader import NO_ICONS, IconIds
from promptshelf.upstream.replies import Listing


@dataclass(slots=True)
class ListedPrompt:
    """A listed prompt that is new, or not as it is stored."""

    id: str
    descriptor: Descriptor
    digest: str
    icons: IconIds = NO_ICONS
    capture: Capture | None = None


@dataclass(frozen=True)
class Comparison:
    new: list[ListedPrompt]
    altered: list[ListedPrompt]
    gone: list[str]
    iconless: list[ListedPrompt]  # unchanged, but their icons may load this time


def compare_listing(
    db: Database, server_id: str, listing: Listing, *, retry_icons: bool
) -> Comparison:
    columns = select(PromptRow.id, PromptRow.digest, PromptRow.removed, PromptRow.icon_id)
    with db.read() as session:
        stored = {
            row[0]: row for row in session.exec(columns.where(PromptRow.server_id == server_id))
        }
    new, altered, iconless = [], [], []
    for descriptor in listing.prompts:
        id = identity.prompt_id(server_id, descriptor.name)
        digest = identity.digest(json.dumps(descriptor.json, sort_keys=True))
        # The file's digest is not stored. It shows that the text changed, but as part of the
        # descriptor it would be reported as a change of metadata.
        item = ListedPrompt(id, descriptor.without_meta(FILE_DIGEST_KEY), digest)
        if id not in stored:
            new.append(item)
            continue
        _, stored_digest, removed, icon_id = stored.pop(id)
        if digest != stored_digest or removed:
            altered.append(item)
        elif retry_icons and descriptor.icons and icon_id is None:
            iconless.append(item)
    spared = {identity.prompt_id(server_id, name) for name in listing.rejected_names}
    gone = [id for id, (_, _, removed, _) in stored.items() if not removed and id not in spared]
    return Comparison(new, altered, gone, iconless)


def first_targets(new: list[ListedPrompt]) -> list[CaptureTarget]:
    return [CaptureTarget(a.id, a.descriptor.name, placeholders_for(a.descriptor)) for a in new]


def altered_targets(
    db: Database, altered: list[ListedPrompt], mode: CaptureMode
) -> list[CaptureTarget]:
    descriptors = {item.id: item.descriptor for item in altered}
    with db.read() as session:
        return [
            CaptureTarget.of(prompt, version.text, descriptors[prompt.id])
            for ids in batches(list(descriptors))
            for prompt, version in with_current_version(session, ids)
            if is_captured(prompt, mode)
        ]


def with_current_version(
    session: Session, ids: Sequence[str]
) -> Sequence[tuple[PromptRow, VersionRow]]:
    query = select(PromptRow, VersionRow).join(VersionRow, CURRENT_VERSION)
    return session.exec(query.where(col(PromptRow.id).in_(ids))).all()
