"""Finds who made a change to a library's file: a person in the browser, or a commit's author."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import update
from sqlmodel import col, select

from promptshelf.sources.library.git import log
from promptshelf.sources.library.git.log import Commit, FileChange
from promptshelf.sources.library.git.program import Git, GitError
from promptshelf.sources.library.location import is_starter
from promptshelf.sources.library.scan import Scan
from promptshelf.store.batches import batches
from promptshelf.store.database import Database
from promptshelf.store.tables import CURRENT_VERSION, EditRow, PromptRow, VersionRow

_PATHS_ON_A_COMMAND_LINE = 200


@dataclass(frozen=True)
class Authorship:
    author: str | None = None
    message: str | None = None
    commit: str | None = None

    @classmethod
    def of(cls, commit: Commit) -> "Authorship":
        return cls(commit.author, commit.message, commit.id)


UNKNOWN = Authorship()


class Authors:
    """For one library. Everything here blocks."""

    def __init__(self, db: Database, server_id: str, folder: Path, git: Git | None = None) -> None:
        self._db, self._server_id, self._folder = db, server_id, folder
        self._git = git or _checkout_around(folder)
        self._seen_head: str | None = None

    def of_changes(
        self, scan: Scan, changed: Collection[str], gone: list[str]
    ) -> dict[str, Authorship]:
        """By path, for the files that changed, and for the prompts, given by id, that are gone."""
        with self._db.read() as session:
            saves = session.exec(
                select(EditRow).filter_by(server_id=self._server_id, branch="")
            ).all()
            origins = select(col(PromptRow.origin)).where(col(PromptRow.id).in_(gone[:500]))
            deleted = [each.path for each in session.exec(origins) if each and each.path]
        found = {}
        for save in saves:
            if (file := scan.at(save.path)) and file.revision == save.revision:
                found[save.path] = Authorship(save.author, save.message or None)
        if len(changed) > _PATHS_ON_A_COMMAND_LINE:  # `catch_up` does these, once they are listed
            return found
        return found | self._committed(scan, [*changed, *deleted])

    def catch_up(self, scan: Scan) -> None:
        """A file is often saved first, and committed later."""
        head = self._git and self._git.commit_of("HEAD")
        if not head or head == self._seen_head:
            return
        query = select(PromptRow.id, PromptRow.version, col(PromptRow.origin)).join(
            VersionRow, CURRENT_VERSION
        )
        unknown = query.where(
            PromptRow.server_id == self._server_id, col(VersionRow.commit).is_(None)
        )
        with self._db.read() as session:
            prompts = {
                origin.path: (id, n)
                for id, n, origin in session.exec(unknown)
                if origin and origin.path
            }
        for batch in batches(list(self._committed(scan, prompts).items())):
            with self._db.write() as session:
                for path, authorship in batch:
                    id, number = prompts[path]
                    version = update(VersionRow).filter_by(prompt_id=id, number=number)
                    session.exec(version.values(vars(authorship)))
        self._seen_head = head

    def _committed(self, scan: Scan, paths: Collection[str]) -> dict[str, Authorship]:
        """Only where a prompt's file and its attachments are as the last commits left them."""
        if self._git is None or not paths:
            return {}
        top = self._git.folder
        inputs = {path: _inputs(scan, self._folder, path, top) for path in paths}
        wanted = sorted({name for names in inputs.values() for name in names})
        if not 0 < len(wanted) <= _PATHS_ON_A_COMMAND_LINE:
            wanted = [str(self._folder.relative_to(top))]
        try:
            newest = log.newest_by_path(log.changes_to(self._git, wanted))
        except GitError:  # as in a checkout without commits; the prompts matter more than this
            return {}
        ages = {name: age for age, name in enumerate(newest)}
        return {
            path: Authorship.of(newest[min(names, key=ages.__getitem__)].commit)
            for path, names in inputs.items()
            if names and all(_is_as_committed(top / name, newest.get(name)) for name in names)
        }


def _checkout_around(folder: Path) -> Git | None:
    tops = (each for each in (folder, *folder.parents) if (each / ".git").exists())
    top = None if is_starter(folder) else next(tops, None)
    return Git(top) if top else None


def _inputs(scan: Scan, folder: Path, path: str, top: Path) -> list[str]:
    """The files that a prompt is made of, by their paths in the repository."""
    files: Iterable[Path] = [folder / path]
    if scanned := scan.files.get(path):
        files = (each for each in scanned.stamps if each.is_file())
    return [each.relative_to(top).as_posix() for each in files if each.is_relative_to(top)]


def _is_as_committed(file: Path, change: FileChange | None) -> bool:
    data = None
    with suppress(OSError):
        data = file.read_bytes()
    return change is not None and change.gave(data)
