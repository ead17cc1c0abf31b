"""A library's prompts as they were in earlier commits."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from promptshelf.sources.documents import DocumentError
from promptshelf.sources.library.candidate import Candidate
from promptshelf.sources.library.dialects import DIALECTS
from promptshelf.sources.library.file_access import PROMPT_FILE_LIMIT, FileAccess
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.file_reader import NotAPrompt, read_prompt
from promptshelf.sources.library.git import log
from promptshelf.sources.library.git.clone import Clone
from promptshelf.sources.library.git.log import Commit, FileChange

MAX_PAST_VERSIONS = 100

Blobs = Callable[[str, int], bytes]  # given COMMIT:PATH and a limit


@dataclass
class _FilesAtCommit(FileAccess):
    is_on_disk = False
    blobs: Blobs = field(kw_only=True)
    tree: Path = field(kw_only=True)
    commit: str = field(kw_only=True)

    def read(self, path: Path, limit: int = PROMPT_FILE_LIMIT) -> bytes:
        if not path.is_relative_to(self.root):
            raise DocumentError("the file is outside the prompt folder")
        return self.blobs(f"{self.commit}:{path.relative_to(self.tree).as_posix()}", limit)


class PastFiles:
    def __init__(self, clone: Clone, blobs: Blobs) -> None:
        self._tree, self._root, self._blobs = clone.git.folder, clone.library.folder, blobs
        self._by_path: dict[str, list[tuple[int, FileChange]]] = defaultdict(list)
        main_line = log.main_line(clone.git)
        for age, change in enumerate(main_line):
            self._by_path[change.path].append((age, change))
        # A merge brings in what someone else wrote on a branch, and the version is theirs.
        has_merges = any(each.commit.is_merge for each in main_line)
        everywhere = log.changes_to(clone.git, []) if has_merges else []
        self._writers = {(each.path, each.blob): each.commit for each in reversed(everywhere)}

    def of(self, candidate: Candidate) -> list[tuple[Commit, FilePrompt]]:
        """Oldest first, without the states in which the file did not load."""
        states = []
        for change in list(self._changes(candidate))[:MAX_PAST_VERSIONS]:
            writer = change.commit
            if writer.is_merge:
                writer = self._writers.get((change.path, change.blob), writer)
            with suppress(DocumentError, NotAPrompt):
                states.append((writer, self._read(candidate, change)))
        return states[::-1]

    def _changes(self, candidate: Candidate) -> Iterator[FileChange]:
        path: str | None = candidate.file.relative_to(self._tree).as_posix()
        since = -1
        while older := next((each for each in self._by_path[path or ""] if each[0] > since), None):
            since, change = older
            if change.blob:
                yield change
            path = change.earlier_path

    def _read(self, candidate: Candidate, change: FileChange) -> FilePrompt:
        file = self._tree / change.path
        root = self._root if file.is_relative_to(self._root) else self._tree
        by_suffix = (
            d for d in DIALECTS.values() if file.name.lower().endswith(tuple(d.own_suffixes))
        )
        dialect = candidate.dialect
        if file.name != candidate.file.name:
            dialect = next(by_suffix, dialect)
        files = _FilesAtCommit(
            root, file, blobs=self._blobs, tree=self._tree, commit=change.commit.id
        )
        return read_prompt(replace(candidate, file=file, dialect=dialect), files)


@contextmanager
def past_files(clone: Clone) -> Iterator[PastFiles]:
    with clone.git.started("cat-file", "--batch-command") as process:

        def ask(command: str) -> list[bytes]:
            assert process.stdin and process.stdout
            process.stdin.write(os.fsencode(command.replace("\n", " ") + "\n"))
            process.stdin.flush()
            return process.stdout.readline().split()

        def blob(name: str, limit: int) -> bytes:
            assert process.stdout
            about = ask(f"info {name}")
            if about[-2:-1] != [b"blob"] or not about[-1].isdigit() or int(about[-1]) > limit:
                raise DocumentError("the file is missing or too large")
            return process.stdout.read(int(ask(f"contents {name}")[-1]) + 1)[:-1]

        yield PastFiles(clone, blob)
