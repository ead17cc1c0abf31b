"""Keeps what was read from a library's files, out of memory and from one start to the next."""

import json
import logging
import sqlite3
import threading
from collections.abc import Container
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from promptshelf.origin import Origin
from promptshelf.sources.library.candidate import Candidate
from promptshelf.sources.library.file_access import Stamps
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.listed_file import ListedFile
from promptshelf.sources.library.template import Template
from promptshelf.sources.library.walk import FolderError

log = logging.getLogger(__name__)

_FILES_PER_COMMIT = 1000
_LISTED = [each.name for each in fields(ListedFile)[1:]]


@dataclass(frozen=True, slots=True)
class ScannedFile:
    candidate: Candidate
    stamps: Stamps  # of the files that were read for it
    listed: ListedFile | None  # when there is a problem, the last version that loaded
    problem: str | None
    settled: bool  # its stamps are old enough to be trusted


class FileCache:
    def __init__(self, file: Path | None = None) -> None:
        """Without a file, it is in memory."""
        try:
            self._db = _open(file or ":memory:")
        except sqlite3.Error as error:
            log.warning("Each start will read every file: cannot use %s: %s", file, error)
            self._db = _open(":memory:")
        self._lock = threading.Lock()
        self._unsaved = 0

    def put(self, scanned: ScannedFile, prompt: FilePrompt) -> None:
        stamps = [(str(path), stamp) for path, stamp in scanned.stamps.items()]
        listed = [getattr(scanned.listed, name) for name in _LISTED]
        about = json.dumps([_key(scanned.candidate), stamps, listed, scanned.settled])
        row = prompt.candidate.path, about, to_json(vars(prompt), exclude={"candidate"})
        self._run("REPLACE INTO file VALUES (?, ?, ?)", *row)
        self._unsaved += 1
        if self._unsaved == _FILES_PER_COMMIT:  # so that a first scan can be stopped and go on
            self.save()

    def recall(self, candidate: Candidate) -> ScannedFile | None:
        """What an earlier scan made of the file, if it read it by the same rules."""
        for [about] in self._run("SELECT about FROM file WHERE path = ?", candidate.path):
            key, stamps, (name, owner, warnings, *rest), settled = json.loads(about)
            if key == _key(candidate):
                own = {str(candidate.file): candidate.file}
                known = {own.get(p) or Path(p): stamp and tuple(stamp) for p, stamp in stamps}
                listed = ListedFile(candidate, name, owner, tuple(warnings), *rest)
                return ScannedFile(candidate, known, listed, None, settled)
        return None

    def load(self, listed: ListedFile) -> FilePrompt:
        [[stored]] = self._run("SELECT prompt FROM file WHERE path = ?", listed.path)
        values = from_json(stored)
        values.update(
            name=listed.name,
            tags=tuple(values["tags"]),
            template=Template.from_json(values["template"]),
            origin=Origin.model_validate(values["origin"] | {"owner": listed.owner}),
            warnings=listed.warnings,
        )
        return FilePrompt(listed.candidate, **values)

    def keep_only(self, paths: Container[str]) -> None:
        for [path] in self._run("SELECT path FROM file"):
            if path not in paths:
                self._run("DELETE FROM file WHERE path = ?", path)

    def save(self) -> None:
        self._unsaved = 0
        if self._db.in_transaction:
            self._run("COMMIT")

    def close(self) -> None:
        """A scan that is under way then fails at its next file."""
        with self._lock:
            self._db.close()

    def __del__(self) -> None:
        self._db.close()

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._db.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise FolderError(f"The library's cache cannot be used: {error}.") from error


def _open(file: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(file, check_same_thread=False)
    db.executescript("""
        PRAGMA page_size = 16384;
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = NORMAL;
        CREATE TABLE IF NOT EXISTS file (path TEXT PRIMARY KEY, about TEXT, prompt BLOB);
    """)
    return db


def _key(candidate: Candidate) -> str:
    return str(list((vars(candidate) | {"dialect": candidate.dialect.key}).values()))
