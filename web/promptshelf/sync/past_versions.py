"""Gives the prompts of a newly imported repository the versions that its commits hold."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import update
from sqlmodel import Session, col, select

from promptshelf.catalog.revisions import next_revision
from promptshelf.descriptor import Descriptor
from promptshelf.jsontypes import Json
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.git.clone import Clone
from promptshelf.sources.library.git.log import Commit
from promptshelf.sources.library.git.past_files import past_files
from promptshelf.sources.library.scan import Scan
from promptshelf.store.batches import batches
from promptshelf.store.database import Database
from promptshelf.store.tables import CURRENT_VERSION, LabelRow, PromptRow, UsageRow, VersionRow
from promptshelf.sync.authors import Authorship
from promptshelf.sync.capture import placeholders_for
from promptshelf.versions import breaking_changes
from promptshelf.versions.breaking_changes import Change
from promptshelf.versions.transcript import transcript

_PROMPTS_PER_WRITE = 20


@dataclass(frozen=True)
class _PastVersion:
    commit: Commit
    prompt: FilePrompt
    descriptor: Descriptor
    text: str
    changes: list[Change]


def fill_in(db: Database, server_id: str, holder: str, clone: Clone, scan: Scan) -> None:
    """The one version that a prompt has becomes its last, so this is for a first import alone."""
    query = select(PromptRow.id, PromptRow.name).join(VersionRow, CURRENT_VERSION)
    is_labelled = col(PromptRow.id).in_(select(LabelRow.prompt_id))
    is_new = PromptRow.version == 1, col(VersionRow.commit).is_(None), ~is_labelled
    with db.read() as session:
        new = session.exec(query.where(PromptRow.server_id == server_id, *is_new)).all()
    names = [(id, name) for id, name in new if name in scan.listed]
    with past_files(clone) as past:
        for batch in batches(names, _PROMPTS_PER_WRITE):
            files = [(id, scan.prompt(name)) for id, name in batch]
            found = {id: list(_versions(past.of(file.candidate), file)) for id, file in files}
            with db.write() as session:
                revision = next_revision(session, server_id, holder)
                for id in filter(found.get, found):
                    _store(session, session.get_one(PromptRow, id), found[id], revision)


def _versions(
    states: list[tuple[Commit, FilePrompt]], current: FilePrompt
) -> Iterator[_PastVersion]:
    """The states that differ. The last is today's, whatever its attachments were at its commit."""
    previous = None
    for commit, prompt in [*states[:-1], *((commit, current) for commit, _ in states[-1:])]:
        descriptor = Descriptor.parse(prompt.descriptor() | {"name": current.name})
        text = transcript(prompt.template.render(placeholders_for(descriptor)))
        changes = [breaking_changes.ADDED]
        if previous:
            derived = set(previous.prompt.origin.derived) & set(prompt.origin.derived)
            changes = breaking_changes.compare(previous.descriptor, descriptor, derived)
            changes += breaking_changes.compare_files(previous.prompt.origin, prompt.origin)
            changes += [breaking_changes.TEXT_CHANGED] if text != previous.text else []
        if changes:
            yield (previous := _PastVersion(commit, prompt, descriptor, text, changes))


def _store(session: Session, prompt: PromptRow, past: list[_PastVersion], revision: int) -> None:
    last = len(past)
    first_only = update(VersionRow).filter_by(prompt_id=prompt.id, number=1)
    session.exec(
        first_only.values(number=last, **_facts(past[-1], last)).execution_options(
            synchronize_session=False
        )
    )
    session.exec(update(UsageRow).filter_by(prompt_id=prompt.id, version=1).values(version=last))
    for number, version in enumerate(past[:-1], 1):
        session.add(
            VersionRow(
                prompt_id=prompt.id,
                number=number,
                server_id=prompt.server_id,
                descriptor=version.descriptor,
                text=version.text,
                template=version.prompt.template.to_json(),
                source=version.prompt.source,
                **_facts(version, number),
            )
        )
    prompt.version, prompt.changed_at, prompt.revision = last, past[-1].commit.time, revision


def _facts(version: _PastVersion, number: int) -> Json:
    return vars(Authorship.of(version.commit)) | {
        "created_at": version.commit.time,
        "change": "added" if number == 1 else "changed",
        "breaking": any(each.breaking for each in version.changes),
        "summary": breaking_changes.summarise(version.changes),
        "quiet": True,  # an old commit is no news
    }
