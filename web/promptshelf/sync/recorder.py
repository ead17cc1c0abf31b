"""Writes prompts, and each version that a refresh finds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from sqlmodel import Session, col, select

from promptshelf.catalog.gateway_names import free_gateway_name, plain_gateway_name
from promptshelf.catalog.revisions import next_revision
from promptshelf.origin import Origin, file_digests
from promptshelf.store.batches import batches
from promptshelf.store.bulk_insert import insert_columns
from promptshelf.store.columns import now
from promptshelf.store.database import Database
from promptshelf.store.enums import CaptureState
from promptshelf.store.statistics import analyze_if_doubled
from promptshelf.store.tables import PromptRow, VersionRow
from promptshelf.sync.authors import UNKNOWN, Authorship
from promptshelf.sync.capture import Capture
from promptshelf.sync.comparison import Comparison
from promptshelf.sync.listed import ListedPrompt
from promptshelf.versions import breaking_changes
from promptshelf.versions.announcements import Event, announce
from promptshelf.versions.breaking_changes import Change
from promptshelf.versions.contents import (
    Content,
    last_known_text,
    release_copies,
    with_current_version,
)

ChangeCounts = Counter[str]  # how many prompts were added, changed and removed


@dataclass(frozen=True)
class Recorder:
    """Each batch is a short transaction that leaves prompts and versions in agreement."""

    db: Database
    server_id: str
    server_name: str
    server_version: str
    holder: str | None  # the replica that must still hold the lease, if any
    authors: Mapping[str, Authorship] = field(default_factory=dict)  # by path

    def add(self, batch: Sequence[ListedPrompt]) -> ChangeCounts:
        with self.db.write() as session:
            self._add(session, batch)
        analyze_if_doubled(self.db, PromptRow, VersionRow)
        return ChangeCounts(added=len(batch))

    def alter(self, batch: Sequence[ListedPrompt]) -> ChangeCounts:
        with self.db.write() as session:
            return self._alter(session, batch)

    def store_absences(self, compared: Comparison) -> ChangeCounts:
        for absent, is_news in ((compared.gone, True), (compared.passed_over, False)):
            for ids in batches(absent):
                with self.db.write() as session:
                    self._remove(session, ids, is_news)
        for ids in batches(list(compared.problems)):
            with self.db.write() as session:
                self._flag(session, {id: compared.problems[id] for id in ids})
        return ChangeCounts(removed=len(compared.gone) + len(compared.passed_over))

    def store_captures(self, captures: Sequence[Capture]) -> ChangeCounts:
        counts = ChangeCounts()
        for batch in batches(captures):
            by_id = {capture.target.id: capture for capture in batch}
            with self.db.write() as session:
                revision = self._next_revision(session)
                for prompt, version in with_current_version(session, list(by_id)):
                    capture = by_id[prompt.id]
                    if _is_current(capture, prompt):
                        prompt.revision = revision
                        found = _apply_capture(session, capture, prompt, version, fill=True)
                        is_file = prompt.origin and prompt.origin.path
                        template = version.template if is_file else capture.template
                        content = Content(capture.text, template, version.source)
                        counts["changed"] += self._append(
                            session, prompt, "changed", found, content
                        )
        return counts

    def _add(self, session: Session, batch: Sequence[ListedPrompt]) -> None:
        revision, time = self._next_revision(session), now()
        ids, descriptors = [each.id for each in batch], [each.descriptor for each in batch]
        origins, captures = [each.origin for each in batch], [each.capture for each in batch]
        contents, authors = list(map(_content_of, batch)), list(map(self._author, origins))
        insert_columns(
            session.connection(),
            PromptRow,
            {"server_id": self.server_id, "tags": [], "revision": revision, "changed_at": time},
            {
                "id": ids,
                "name": [each.name for each in descriptors],
                "gateway_name": self._gateway_names(session, batch),
                "descriptor": descriptors,
                "origin": origins,
                "digest": [each.digest for each in batch],
                "icon_id": [each.icons.icon_id for each in batch],
                "dark_icon_id": [each.icons.dark_icon_id for each in batch],
                # A host must not fetch a skill's files before someone needs them.
                "capture_off": [bool(o and o.skill and not o.skill.is_prompt) for o in origins],
                "capture_state": [c.state if c else CaptureState.UNTRIED for c in captures],
                "capture_error": [each and each.error for each in captures],
                "captured_at": [each and time for each in captures],
            },
        )
        insert_columns(
            session.connection(),
            VersionRow,
            {
                "server_id": self.server_id,
                "server_version": self.server_version,
                "number": 1,
                "created_at": time,
                "change": "added",
                "summary": breaking_changes.ADDED.summary,
            },
            {
                "prompt_id": ids,
                "descriptor": descriptors,
                "text": [each.text for each in contents],
                "template": [each.template for each in contents],
                "source": [each.source for each in contents],
                "content_digest": [each.digest for each in contents],
                "files": list(map(file_digests, origins)),
                "author": [each.author for each in authors],
                "message": [each.message for each in authors],
                "commit": [each.commit for each in authors],
            },
        )
        announce(session, *(Event("added", self.server_id, id, 1) for id in ids))

    def _gateway_names(self, session: Session, batch: Sequence[ListedPrompt]) -> list[str]:
        plain = [plain_gateway_name(self.server_name, item.descriptor.name) for item in batch]
        clashes = select(PromptRow.gateway_name).where(col(PromptRow.gateway_name).in_(plain))
        taken = set(session.exec(clashes))
        names = []
        for item, name in zip(batch, plain, strict=True):
            names.append(free_gateway_name(name, item.id, taken))
            taken.add(names[-1])
        return names

    def _alter(self, session: Session, batch: Sequence[ListedPrompt]) -> ChangeCounts:
        revision, counts = self._next_revision(session), ChangeCounts()
        by_id = {item.id: item for item in batch}
        for prompt, version in with_current_version(session, list(by_id)):
            is_back = prompt.removed
            made = self._alter_one(session, prompt, version, by_id[prompt.id])
            prompt.revision = revision
            counts["added" if is_back else "changed"] += made
        return counts

    def _alter_one(
        self, session: Session, prompt: PromptRow, version: VersionRow, item: ListedPrompt
    ) -> bool:
        is_reread = _is_read_by_other_rules(prompt, item)
        has_same_arguments = prompt.descriptor.arguments == item.descriptor.arguments
        change = "restored" if prompt.removed else "changed"
        found = [breaking_changes.RESTORED] if prompt.removed else []
        found += breaking_changes.compare(
            prompt.descriptor, item.descriptor, _derived(prompt, item)
        )
        found += breaking_changes.compare_files(prompt.origin, item.origin)
        if item.capture:
            found += _apply_capture(session, item.capture, prompt, version, fill=not found)
        else:
            prompt.capture_state, prompt.capture_error = CaptureState.UNTRIED, None
        if is_reread and has_same_arguments and breaking_changes.TEXT_CHANGED not in found:
            found = []  # a better title or description of our own making is no version
        prompt.sqlmodel_update(asdict(item.icons))
        prompt.name, prompt.descriptor = item.descriptor.name, item.descriptor
        prompt.origin, prompt.digest = item.origin, item.digest
        prompt.removed, prompt.problem = False, None
        content = _content_of(item)
        if not found:
            _complete(version, Content(version.text, content.template))
            version.source = content.source  # a comment, or a field that only its client reads
        elif is_reread:
            found = [breaking_changes.REREAD, *found]
        return self._append(session, prompt, change, found, content, is_news=not is_reread)

    def _remove(self, session: Session, ids: Sequence[str], is_news: bool) -> None:
        revision = self._next_revision(session)
        found = [breaking_changes.REMOVED if is_news else breaking_changes.PASSED_OVER]
        for prompt, version in with_current_version(session, ids):
            if not prompt.removed:  # another replica may have removed it since we listed
                prompt.removed, prompt.problem, prompt.revision = True, None, revision
                content = Content(version.text, version.template)
                self._append(session, prompt, "removed", found, content, is_news=is_news)

    def _flag(self, session: Session, problems: dict[str, str]) -> None:
        revision = self._next_revision(session)
        for prompt in session.exec(select(PromptRow).where(col(PromptRow.id).in_(problems))):
            prompt.problem, prompt.revision = problems[prompt.id], revision

    def _append(
        self,
        session: Session,
        prompt: PromptRow,
        change: str,
        found: list[Change],
        content: Content,
        *,
        is_news: bool = True,
    ) -> bool:
        """Makes a version, if anything was found."""
        if not found:
            return False
        prompt.version += 1
        time = now()
        if is_news:
            prompt.changed_at = time
        if breaking := is_news and any(each.breaking for each in found):
            prompt.broken_at = time
        if is_news:
            announce(session, Event(change, self.server_id, prompt.id, prompt.version, breaking))
        release_copies(session, prompt.id, content)
        session.add(
            VersionRow(
                prompt_id=prompt.id,
                number=prompt.version,
                server_id=self.server_id,
                created_at=time,
                change=change,
                breaking=breaking,
                summary=breaking_changes.summarise(found),
                descriptor=prompt.descriptor,
                text=content.text,
                template=content.template,
                source=content.source,
                files=file_digests(prompt.origin),
                **vars(self._author(prompt.origin)),
                content_digest=content.digest,
                quiet=not is_news,
                server_version=self.server_version,
            )
        )
        return True

    def _author(self, origin: Origin | None) -> Authorship:
        return self.authors.get(origin.path or "" if origin else "", UNKNOWN)

    def _next_revision(self, session: Session) -> int:
        return next_revision(session, self.server_id, self.holder)


def _is_read_by_other_rules(prompt: PromptRow, item: ListedPrompt) -> bool:
    """Whether a difference is ours and not the author's: a new release, or a new `format`."""
    old, new = prompt.origin, item.origin
    if prompt.removed or new is None or new.path is None:
        return False
    return old is None or (old.path == new.path and old.dialect != new.dialect)


def _derived(prompt: PromptRow, item: ListedPrompt) -> set[str]:
    """A title or description that we made from the text follows it, and is no change of its own."""
    return (
        set(prompt.origin.derived) & set(item.origin.derived)
        if prompt.origin and item.origin
        else set()
    )


def _is_current(capture: Capture, prompt: PromptRow) -> bool:
    target = capture.target
    unchanged = (prompt.digest, prompt.version) == (target.digest, target.version)
    return unchanged and not prompt.capture_off


def _apply_capture(
    session: Session, capture: Capture, prompt: PromptRow, current: VersionRow, *, fill: bool
) -> list[Change]:
    """Notes the capture's outcome, and returns the change that it shows, if any.

    If no version has a text yet, there is nothing to differ from. With `fill`, a text that is no
    change goes to the current version, if that lacks one.
    """
    prompt.capture_state, prompt.capture_error = capture.state, capture.error
    if capture.text is not None:
        prompt.captured_at = now()
    is_steady = capture.state == CaptureState.CAPTURED
    if is_steady and last_known_text(session, current) not in (None, capture.text):
        return [breaking_changes.TEXT_CHANGED]
    if fill and current.text is None:
        _complete(current, Content(capture.text, current.template or capture.template))
    return []


def _complete(version: VersionRow, content: Content) -> None:
    """Earlier versions may share what it has, so only a version that lacks something changes."""
    if version.text is None or version.template is None:
        version.text, version.template = content.text, content.template
        version.content_digest = version.content_digest or content.digest


def _content_of(item: ListedPrompt) -> Content:
    text = item.capture.text if item.capture else None
    if item.file:
        return Content(text, item.file.template.to_json(), item.file.source)
    return Content(text, item.capture.template if item.capture else None)
