"""Compares a listing with what is stored, to find the little that needs writing."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlmodel import Session, col, select

from promptshelf.catalog import identity
from promptshelf.descriptor import Descriptor
from promptshelf.origin import Origin
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.store.batches import batches
from promptshelf.store.database import Database
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import CURRENT_VERSION, PromptRow, VersionRow
from promptshelf.sync.capture import Capture
from promptshelf.sync.icon_loader import NO_ICONS, IconIds
from promptshelf.sync.matching import Unmatched, match_files
from promptshelf.upstream.replies import Listing


@dataclass(slots=True)
class ListedPrompt:
    """A listed prompt that is new, or not as it is stored."""

    descriptor: Descriptor
    origin: Origin | None
    file: FilePrompt | None
    digest: str
    id: str = ""
    icons: IconIds = NO_ICONS
    capture: Capture | None = None


@dataclass(frozen=True)
class Comparison:
    new: list[ListedPrompt] = field(default_factory=list)
    altered: list[ListedPrompt] = field(default_factory=list)
    # Unchanged, but their icons may load this time.
    iconless: list[ListedPrompt] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    passed_over: list[str] = field(
        default_factory=list
    )  # their files are there, but are no prompts
    problems: dict[str, str] = field(default_factory=dict)  # of files that have broken, by id


@dataclass(frozen=True, slots=True)
class _Stored:
    id: str
    name: str
    digest: str
    removed: bool
    icon_id: str | None
    problem: str | None


def compare_listing(
    db: Database, server_id: str, listing: Listing, *, retry_icons: bool
) -> Comparison:
    with db.read() as session:
        rows = read_as(session, _Stored, select(PromptRow).filter_by(server_id=server_id))
    intact = {(row.name, row.digest): row for row in rows if not row.removed and not row.problem}
    left, compared, differing = {row.id: row for row in rows}, Comparison(), []
    for item in _listed(listing):
        if (row := intact.get((item.descriptor.name, item.digest))) is None:
            differing.append(item)
            continue
        item.id = left.pop(row.id).id
        if retry_icons and item.descriptor.icons and row.icon_id is None:
            compared.iconless.append(item)
    with db.read() as session:
        unmatched = _without_broken_files(_unmatched(session, list(left)), left, listing, compared)
        ids = _stored_ids(session, differing, unmatched, listing)
        # With the prompts of an earlier server of this name, whose ids start the same.
        prefix = col(PromptRow.id).between(server_id[:4], server_id[:4] + "g")
        taken = set(session.exec(select(PromptRow.id).where(prefix))) if differing else set()
    for item in differing:
        name = item.descriptor.name
        item.id = ids.get(name) or identity.free_prompt_id(server_id, name, taken)
        (compared.altered if name in ids else compared.new).append(item)
    matched = set(ids.values())
    _note_absent([each for each in unmatched if each.id not in matched], listing, compared)
    return compared


def _listed(listing: Listing) -> Iterator[ListedPrompt]:
    for descriptor in listing.prompts:
        origin = listing.origins.get(descriptor.name)
        file = listing.scan.prompts.get(descriptor.name) if listing.scan else None
        parts = [json.dumps(descriptor.json, sort_keys=True)]
        digest = identity.digest(*parts, *([origin.model_dump_json()] if origin else []))
        yield ListedPrompt(descriptor, origin, file, digest)


def _unmatched(session: Session, ids: list[str]) -> list[Unmatched]:
    queries = (select(PromptRow).where(col(PromptRow.id).in_(batch)) for batch in batches(ids))
    return [each for query in queries for each in read_as(session, Unmatched, query)]


def _without_broken_files(
    unmatched: list[Unmatched], rows: dict[str, _Stored], listing: Listing, compared: Comparison
) -> list[Unmatched]:
    """A file that does not load keeps its prompt, which is flagged."""
    broken = (
        {each.candidate.path: each.problem for each in listing.scan.broken} if listing.scan else {}
    )
    others = []
    for each in unmatched:
        problem = broken.get(each.origin.path or "") if each.origin and not each.removed else None
        if not problem:
            others.append(each)
        elif problem != rows[each.id].problem:
            compared.problems[each.id] = problem
    return others


def _stored_ids(
    session: Session, items: list[ListedPrompt], unmatched: list[Unmatched], listing: Listing
) -> dict[str, str]:
    """The id for each name, of the items that are stored already."""
    names = {item.descriptor.name for item in items}
    if listing.scan is None:
        present_last = sorted(unmatched, key=lambda each: not each.removed)
        return {each.name: each.id for each in present_last if each.name in names}

    def texts_of(ids: list[str]) -> dict[str, str | None]:
        pairs = (pair for batch in batches(ids) for pair in with_current_version(session, batch))
        return {prompt.id: version.text for prompt, version in pairs}

    files = [listing.scan.prompts[name] for name in names & listing.scan.prompts.keys()]
    return match_files(files, unmatched, texts_of)


def _note_absent(absent: list[Unmatched], listing: Listing, compared: Comparison) -> None:
    summary = listing.scan.summary if listing.scan else None
    passed_over = tuple(each.path for each in summary.passed_over) if summary else ()
    # The names under which a release that kept no paths would have listed those files.
    former_names = tuple(re.sub(r"(\.prompt)?\.\w+$", "", p).replace("/", "-") for p in passed_over)
    for each in absent:
        is_skill = each.origin is not None and each.origin.skill is not None
        if (
            each.removed
            or each.name in listing.rejected_names
            or (is_skill and listing.lacks_skills)
        ):
            continue
        if each.origin:
            is_passed_over = (each.origin.path or "").startswith(passed_over)
        else:
            is_passed_over = each.name in former_names or each.name.startswith(
                tuple(n for n in former_names if n.endswith("-"))
            )
        (compared.passed_over if is_passed_over else compared.gone).append(each.id)


def with_current_version(
    session: Session, ids: Sequence[str]
) -> Sequence[tuple[PromptRow, VersionRow]]:
    query = select(PromptRow, VersionRow).join(VersionRow, CURRENT_VERSION)
    return session.exec(query.where(col(PromptRow.id).in_(ids))).all()
