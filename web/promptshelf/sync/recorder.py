"""Writes prompts and their versions. Nothing else makes a version."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import insert
from sqlmodel import Session, col, select

from promptshelf.catalog import identity
from promptshelf.catalog.revisions import next_revision
from promptshelf.jsontypes import Json
from promptshelf.store.batches import batches
from promptshelf.store.columns import now
from promptshelf.store.database import Database
from promptshelf.store.enums import CaptureState
from promptshelf.store.tables import PromptRow, VersionRow
from promptshelf.sync.capture import Capture
from promptshelf.sync.comparison import Comparison, ListedPrompt, with_current_version
from promptshelf.versions import breaking_changes
from promptshelf.versions.breaking_changes import Change

ChangeCounts = Counter[str]  # how many prompts were added, changed and removed


@dataclass(frozen=True)
class Recorder:
    """Each batch is a short transaction that leaves prompts and versions in agreement."""

    db: Database
    server_id: str
    server_name: str
    server_version: str
    holder: str | None  # the replica that must still hold the lease, if any

    def store_listing(self, compared: Comparison) -> ChangeCounts:
        counts = ChangeCounts(added=len(compared.new), removed=len(compared.gone))
        for batch in batches(compared.new):
            with self.db.write() as session:
                self._add(session, batch)
        for batch in batches(compared.altered):
            with self.db.write() as session:
                counts += self._alter(session, batch)
        for ids in batches(compared.gone):
            with self.db.write() as session:
                self._remove(session, ids)
        return counts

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
                        found = _apply_capture(capture, prompt, version, fill=True)
                        counts["changed"] += self._append(
                            session, prompt, "changed", found, capture
                        )
        return counts

    def _add(self, session: Session, batch: Sequence[ListedPrompt]) -> None:
        # Plain rows, because building models is most of the cost of a large import.
        revision, time = self._next_revision(session), now()
        names = self._gateway_names(session, batch)
        prompts: list[Json] = []
        versions: list[Json] = []
        for item, gateway_name in zip(batch, names, strict=True):
            capture = item.capture
            shared = {"server_id": self.server_id, "descriptor": item.descriptor}
            prompts.append(
                shared
                | vars(item.icons)
                | {
                    "id": item.id,
                    "name": item.descriptor.name,
                    "gateway_name": gateway_name,
                    "digest": item.digest,
                    "tags": [],
                    "revision": revision,
                    "changed_at": time,
                    "capture_state": capture.state if capture else CaptureState.UNTRIED,
                    "capture_error": capture and capture.error,
                }
            )
            versions.append(
                shared
                | {
                    "prompt_id": item.id,
                    "number": 1,
                    "created_at": time,
                    "change": "added",
                    "summary": breaking_changes.ADDED.summary,
                    "text": capture and capture.text,
                    "server_version": self.server_version,
                }
            )
        session.connection().execute(insert(PromptRow), prompts)
        session.connection().execute(insert(VersionRow), versions)

    def _gateway_names(self, session: Session, batch: Sequence[ListedPrompt]) -> list[str]:
        plain = [
            identity.plain_gateway_name(self.server_name, item.descriptor.name) for item in batch
        ]
        clashes = select(PromptRow.gateway_name).where(col(PromptRow.gateway_name).in_(plain))
        taken = set(session.exec(clashes))
        names = []
        for item, name in zip(batch, plain, strict=True):
            names.append(identity.free_gateway_name(name, item.id, taken))
            taken.add(names[-1])
        return names

    def _alter(self, session: Session, batch: Sequence[ListedPrompt]) -> ChangeCounts:
        revision, counts = self._next_revision(session), ChangeCounts()
        by_id = {item.id: item for item in batch}
        for prompt, version in with_current_version(session, list(by_id)):
            item, is_back = by_id[prompt.id], prompt.removed
            found = [breaking_changes.RESTORED] if is_back else []
            found += breaking_changes.compare(prompt.descriptor, item.descriptor)
            if item.capture:
                found += _apply_capture(item.capture, prompt, version, fill=not found)
            else:
                prompt.capture_state, prompt.capture_error = CaptureState.UNTRIED, None
            prompt.sqlmodel_update(asdict(item.icons))
            prompt.descriptor, prompt.digest = item.descriptor, item.digest
            prompt.removed, prompt.revision = False, revision
            change = "restored" if is_back else "changed"
            made = self._append(session, prompt, change, found, item.capture)
            counts["added" if is_back else "changed"] += made
        return counts

    def _remove(self, session: Session, ids: Sequence[str]) -> None:
        revision = self._next_revision(session)
        for prompt, version in with_current_version(session, ids):
            if not prompt.removed:  # another replica may have removed it since we listed
                prompt.removed, prompt.revision = True, revision
                self._append(session, prompt, "removed", [breaking_changes.REMOVED], version)

    def _append(
        self,
        session: Session,
        prompt: PromptRow,
        change: str,
        found: list[Change],
        text_from: Capture | VersionRow | None,
    ) -> bool:
        """Makes a version, if anything was found."""
        if not found:
            return False
        prompt.version += 1
        prompt.changed_at = now()
        if breaking := any(each.breaking for each in found):
            prompt.broken_at = prompt.changed_at
        session.add(
            VersionRow(
                prompt_id=prompt.id,
                number=prompt.version,
                server_id=self.server_id,
                created_at=prompt.changed_at,
                change=change,
                breaking=breaking,
                summary=breaking_changes.summarise(found),
                descriptor=prompt.descriptor,
                text=text_from.text if text_from else None,
                server_version=self.server_version,
            )
        )
        return True

    def _next_revision(self, session: Session) -> int:
        return next_revision(session, self.server_id, self.holder)


def _is_current(capture: Capture, prompt: PromptRow) -> bool:
    target = capture.target
    unchanged = (prompt.digest, prompt.version) == (target.digest, target.version)
    return unchanged and not prompt.capture_off


def _apply_capture(
    capture: Capture, prompt: PromptRow, current: VersionRow, *, fill: bool
) -> list[Change]:
    """Notes the capture's outcome, and returns the change that it shows, if any.

    A first text is not a change. With `fill`, it is added to the current version.
    """
    prompt.capture_state, prompt.capture_error = capture.state, capture.error
    if current.text is None:
        if fill:
            current.text = capture.text
        return []
    is_change = capture.state == CaptureState.CAPTURED and capture.text != current.text
    return [breaking_changes.TEXT_CHANGED] if is_change else []
