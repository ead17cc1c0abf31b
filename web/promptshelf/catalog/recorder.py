"""Writes prompts and their versions. Nothing else makes a version."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import insert
from sqlmodel import Session, col, select

from promptshelf.catalog import changes, identity, servers
from promptshelf.catalog.capture import Capture
from promptshelf.catalog.changes import Change
from promptshelf.catalog.listing import Arrival, Difference, batches, with_current_version
from promptshelf.jsontypes import Json
from promptshelf.store.columns import now
from promptshelf.store.database import Database
from promptshelf.store.tables import CaptureState, Prompt, Version

Tally = Counter[str]  # of prompts added, changed and removed


@dataclass(frozen=True)
class Recorder:
    """Each batch is a short transaction that leaves prompts and versions in agreement."""

    db: Database
    server_id: str
    server_name: str
    server_version: str
    holder: str | None  # the replica that must still hold the lease, if any

    def store_listing(self, difference: Difference) -> Tally:
        tally = Tally(added=len(difference.new), removed=len(difference.gone))
        for arrivals in batches(difference.new):
            with self.db.write() as session:
                self._add(session, arrivals)
        for arrivals in batches(difference.altered):
            with self.db.write() as session:
                tally += self._alter(session, arrivals)
        for ids in batches(difference.gone):
            with self.db.write() as session:
                self._remove(session, ids)
        return tally

    def store_captures(self, captures: Sequence[Capture]) -> Tally:
        tally = Tally()
        for batch in batches(captures):
            by_id = {capture.subject.id: capture for capture in batch}
            with self.db.write() as session:
                revision = self._next_revision(session)
                for prompt, version in with_current_version(session, list(by_id)):
                    capture = by_id[prompt.id]
                    if _is_still_about(capture, prompt):
                        prompt.revision = revision
                        found = _take_in(capture, prompt, version, fill=True)
                        tally["changed"] += self._append(session, prompt, "changed", found, capture)
        return tally

    def _add(self, session: Session, arrivals: Sequence[Arrival]) -> None:
        # Plain rows, because building models is most of the cost of a large import.
        revision, time = self._next_revision(session), now()
        names = self._gateway_names(session, arrivals)
        prompts: list[Json] = []
        versions: list[Json] = []
        for arrival, gateway_name in zip(arrivals, names, strict=True):
            capture = arrival.capture
            shared = {"server_id": self.server_id, "descriptor": arrival.descriptor}
            prompts.append(
                shared
                | vars(arrival.icons)
                | {
                    "id": arrival.id,
                    "name": arrival.descriptor["name"],
                    "gateway_name": gateway_name,
                    "digest": arrival.digest,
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
                    "prompt_id": arrival.id,
                    "number": 1,
                    "created_at": time,
                    "change": "added",
                    "summary": changes.ADDED.summary,
                    "text": capture and capture.text,
                    "server_version": self.server_version,
                }
            )
        session.connection().execute(insert(Prompt), prompts)
        session.connection().execute(insert(Version), versions)

    def _gateway_names(self, session: Session, arrivals: Sequence[Arrival]) -> list[str]:
        plain = [
            identity.plain_gateway_name(self.server_name, arrival.descriptor["name"])
            for arrival in arrivals
        ]
        clashes = select(Prompt.gateway_name).where(col(Prompt.gateway_name).in_(plain))
        taken = set(session.exec(clashes))
        names = []
        for arrival, name in zip(arrivals, plain, strict=True):
            names.append(identity.free_gateway_name(name, arrival.id, taken))
            taken.add(names[-1])
        return names

    def _alter(self, session: Session, arrivals: Sequence[Arrival]) -> Tally:
        revision, tally = self._next_revision(session), Tally()
        by_id = {arrival.id: arrival for arrival in arrivals}
        for prompt, version in with_current_version(session, list(by_id)):
            arrival, is_back = by_id[prompt.id], prompt.removed
            found = [changes.RESTORED] if is_back else []
            found += changes.compare(prompt.descriptor, arrival.descriptor)
            if arrival.capture:
                found += _take_in(arrival.capture, prompt, version, fill=not found)
            else:
                prompt.capture_state, prompt.capture_error = CaptureState.UNTRIED, None
            prompt.sqlmodel_update(asdict(arrival.icons))
            prompt.descriptor, prompt.digest = arrival.descriptor, arrival.digest
            prompt.removed, prompt.revision = False, revision
            change = "restored" if is_back else "changed"
            made = self._append(session, prompt, change, found, arrival.capture)
            tally["added" if is_back else "changed"] += made
        return tally

    def _remove(self, session: Session, ids: Sequence[str]) -> None:
        revision = self._next_revision(session)
        for prompt, version in with_current_version(session, ids):
            if not prompt.removed:  # the lease may have been elsewhere since the listing
                prompt.removed, prompt.revision = True, revision
                self._append(session, prompt, "removed", [changes.REMOVED], version)

    def _append(
        self,
        session: Session,
        prompt: Prompt,
        change: str,
        found: list[Change],
        text_from: Capture | Version | None,
    ) -> bool:
        """Makes a version, if anything was found."""
        if not found:
            return False
        prompt.version += 1
        prompt.changed_at = now()
        if breaking := any(each.breaking for each in found):
            prompt.broken_at = prompt.changed_at
        session.add(
            Version(
                prompt_id=prompt.id,
                number=prompt.version,
                server_id=self.server_id,
                created_at=prompt.changed_at,
                change=change,
                breaking=breaking,
                summary=changes.summarise(found),
                descriptor=prompt.descriptor,
                text=text_from.text if text_from else None,
                server_version=self.server_version,
            )
        )
        return True

    def _next_revision(self, session: Session) -> int:
        return servers.next_revision(session, self.server_id, self.holder)


def _is_still_about(capture: Capture, prompt: Prompt) -> bool:
    subject = capture.subject
    unchanged = (prompt.digest, prompt.version) == (subject.digest, subject.version)
    return unchanged and not prompt.capture_off


def _take_in(capture: Capture, prompt: Prompt, current: Version, *, fill: bool) -> list[Change]:
    """A first capture is no change: with `fill`, it completes the current version."""
    prompt.capture_state, prompt.capture_error = capture.state, capture.error
    if current.text is None:
        if fill:
            current.text = capture.text
        return []
    is_change = capture.state == CaptureState.CAPTURED and capture.text != current.text
    return [changes.TEXT_CHANGED] if is_change else []
