"""How far the index in a folder has followed the database, so that a restart goes on from there."""

import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import func, select
from sqlmodel import Session, col

from promptshelf.store.tables import ServerRow, VersionRow

_FILE = "checkpoint.json"


class _Checkpoint(BaseModel):
    revisions: dict[str, int]  # by server id
    # When the newest version was made. Another database, or an older backup, has no such version.
    witness: datetime | None


def resume(folder: Path, session: Session) -> dict[str, int]:
    """The revisions that are indexed. Empties a folder that does not follow this database."""
    with suppress(OSError, ValueError):
        saved = _Checkpoint.model_validate_json((folder / _FILE).read_bytes())
        if (folder / "meta.json").exists() and _is_in_the_past(saved, session):
            return saved.revisions
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return {}


def save(folder: Path, session: Session, revisions: dict[str, int]) -> None:
    """After the index's commit. One that is lost only makes the next start do some work again."""
    witness = session.scalar(select(func.max(VersionRow.created_at)))
    (folder / _FILE).write_text(_Checkpoint(revisions=revisions, witness=witness).model_dump_json())


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _is_in_the_past(saved: _Checkpoint, session: Session) -> bool:
    stored = dict(session.execute(select(col(ServerRow.id), col(ServerRow.revision))).all())
    witness = select(col(VersionRow.number)).filter_by(created_at=saved.witness).limit(1)
    return bool(session.scalar(witness)) and all(
        stored.get(id, 0) >= revision for id, revision in saved.revisions.items()
    )
