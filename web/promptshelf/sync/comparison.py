"""Compares a listing with what is stored, to find the little that needs writing."""

import re
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from sqlmodel import Session, col, select

from promptshelf.catalog import identity
from promptshelf.store.batches import ROWS_PER_TRANSACTION, batches
from promptshelf.store.database import Database
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import PromptRow
from promptshelf.sync.listed import Listed, listed_in
from promptshelf.sync.matching import Unmatched, match_files
from promptshelf.upstream.replies import Listing
from promptshelf.versions.contents import with_current_version


@dataclass(frozen=True)
class Comparison:
    new: list[Listed] = field(default_factory=list)
    altered: list[Listed] = field(default_factory=list)
    iconless: list[Listed] = field(default_factory=list)  # unchanged, but the icon may load now
    gone: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # their files are there, but no prompts
    problems: dict[str, str] = field(default_factory=dict)  # of files that have broken, by id
    # The prompts that a file's name would not lead to: they are renamed, absent or removed.
    strays: set[str] = field(default_factory=set)


class _Stored(NamedTuple):
    id: str
    server_id: str
    name: str
    digest: str
    removed: bool
    icon_id: str | None
    problem: str | None


_STORED = select(*(getattr(PromptRow, name) for name in _Stored._fields))


def compare_listing(
    db: Database, server_id: str, listing: Listing, strays: set[str], *, retry_icons: bool
) -> Comparison:
    """`strays` are those of the last comparison. With them, saved files need no other rows."""
    items = listed_in(listing)
    if listing.saved is not None:
        ids = strays.union(identity.prompt_id(server_id, item.name) for item in items)
        queries = [_STORED.where(col(PromptRow.id).in_(batch)) for batch in batches([*ids])]
    else:
        queries = [_STORED.where(col(PromptRow.server_id) == server_id)]
    found = (_Stored(*row) for query in queries for row in db.rows(query))
    rows = {row.id: row for row in found if row.server_id == server_id}
    intact = {(r.name, r.digest): r for r in rows.values() if not r.removed and not r.problem}
    compared, differing = Comparison(), []
    for item in items:
        if (row := intact.get((item.name, item.digest))) is None:
            differing.append(item)
            continue
        item.id = rows.pop(row.id).id
        if retry_icons and item.has_icons and row.icon_id is None:
            compared.iconless.append(item)
    with db.read() as session:
        unmatched = _unmatched(session, list(rows))
        if listing.saved is not None:  # the other files are as they were, and keep their prompts
            paths = {each.path for each in listing.saved}
            unmatched = [u for u in unmatched if u.removed or (u.origin and u.origin.path in paths)]
        unmatched = _without_broken_files(unmatched, rows, listing, compared)
        stored_ids = _stored_ids(session, differing, unmatched, listing)
        for item in differing:
            item.id = stored_ids.get(item.name, "")
            (compared.altered if item.id else compared.new).append(item)
        _give_ids(session, server_id, compared.new)
    matched = set(stored_ids.values())
    _note_absent([each for each in unmatched if each.id not in matched], listing, compared)
    if listing.scan:
        compared.strays.update(rows.keys() - matched if listing.saved is None else strays)
        compared.strays.update(
            item.id for item in items if item.id != identity.prompt_id(server_id, item.name)
        )
    return compared


def _give_ids(session: Session, server_id: str, new: list[Listed]) -> None:
    """A name's id may be taken, by a renamed file or by an earlier server of the same name."""
    for attempt in count():
        if not new:
            return
        ids = [identity.prompt_id(server_id, item.name + "\0" * attempt) for item in new]
        span = select(PromptRow.id).where(col(PromptRow.id).between(min(ids), max(ids)))
        few = select(PromptRow.id).where(col(PromptRow.id).in_(ids[:ROWS_PER_TRANSACTION]))
        taken = set(session.exec(span if len(ids) > ROWS_PER_TRANSACTION else few))
        for item, id in zip(new, ids, strict=True):
            item.id = id
        new = [item for item in new if item.id in taken]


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
    session: Session, items: list[Listed], unmatched: list[Unmatched], listing: Listing
) -> dict[str, str]:
    """The id for each name, of the items that are stored already."""
    names = {item.name for item in items}
    if listing.scan is None:
        present_last = sorted(unmatched, key=lambda each: not each.removed)
        return {each.name: each.id for each in present_last if each.name in names}

    def texts_of(ids: list[str]) -> dict[str, str | None]:
        pairs = (pair for batch in batches(ids) for pair in with_current_version(session, batch))
        return {prompt.id: version.text for prompt, version in pairs}

    files = [listing.scan.listed[name] for name in names]
    return match_files(files, unmatched, listing.scan.cache.load, texts_of)


def _note_absent(absent: list[Unmatched], listing: Listing, compared: Comparison) -> None:
    skipped = listing.scan.walk.passed_over if listing.scan and listing.saved is None else []
    passed_over = tuple(each.path for each in skipped)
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
