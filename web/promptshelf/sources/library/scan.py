"""Scans a library, reading only the files that changed since the last scan."""

import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from promptshelf.origin import DialectCount, Kind, LibrarySummary
from promptshelf.sources.documents import DocumentError
from promptshelf.sources.library.candidate import Candidate
from promptshelf.sources.library.code_owners import with_code_owners
from promptshelf.sources.library.dialects import DIALECTS
from promptshelf.sources.library.file_access import FileAccess, are_unchanged
from promptshelf.sources.library.file_cache import FileCache, ScannedFile
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.file_reader import NotAPrompt, read_prompt
from promptshelf.sources.library.listed_file import ListedFile
from promptshelf.sources.library.selection import select_prompts
from promptshelf.sources.library.unique_names import with_unique_names
from promptshelf.sources.library.walk import Walk, walk_library
from promptshelf.sources.spec import Library

# Two saves within one tick of the file system's clock can carry the same stamp.
_CLOCK_TICK_NS = 20_000_000


@dataclass
class Scan:
    cache: FileCache = field(default_factory=FileCache)
    walk: Walk = field(default_factory=lambda: Walk(Path(), None))
    files: dict[str, ScannedFile] = field(default_factory=dict)  # by path
    listed: dict[str, ListedFile] = field(default_factory=dict)  # by name, with last good versions
    broken: list[ScannedFile] = field(default_factory=list)
    # So that one saved file can be taken in without going through the others.
    _names: dict[str, str] = field(default_factory=dict)  # by path, of the files that are good now
    _warnings: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by path
    _counts: Counter[tuple[str, Kind]] = field(default_factory=Counter)

    @property
    def names(self) -> list[str]:
        """Sorted, of the files that are good now."""
        return sorted(self._names.values())

    @property
    def warnings(self) -> list[str]:
        own = (warning for _, each in sorted(self._warnings.items()) for warning in each)
        return [*self.walk.warnings, *own]

    @property
    def summary(self) -> LibrarySummary:
        ranked = sorted(self._counts.items(), key=lambda item: (-item[1], item[0]))
        found = tuple(DialectCount(dialect=d, kind=kind, count=n) for (d, kind), n in ranked)
        passed_over = tuple(self.walk.passed_over)
        return LibrarySummary(layout=self.walk.layout, found=found, passed_over=passed_over)

    @property
    def prompts(self) -> dict[str, FilePrompt]:
        """By name. This loads every text, so it is for commands that read a library once."""
        return {name: self.prompt(name) for name in self.listed}

    def prompt(self, name: str) -> FilePrompt:
        return self.cache.load(self.listed[name])

    def at(self, path: str) -> ListedFile | None:
        """Unless the file is broken."""
        return self.listed[self._names[path]] if path in self._names else None

    def add(self, listed: ListedFile) -> None:
        """For a file that is in `files`. It replaces an earlier version of the same name."""
        self.listed[listed.name], candidate = listed, listed.candidate
        if not self.files[listed.path].problem:
            self._counts[candidate.dialect.label, candidate.kind] += listed.path not in self._names
            self._names[listed.path] = listed.name
            self._warnings.pop(listed.path, None)
            if listed.warnings:
                self._warnings[listed.path] = listed.warnings


def scan_library(library: Library, previous: Scan) -> Scan:
    chosen = DIALECTS[library.format] if library.format else None
    walk = walk_library(library.folder, library.as_given or library.folder, chosen)
    # The files in an unreadable folder are tried too, so that they fail and do not seem removed.
    known = (each.candidate for each in previous.files.values())
    unlisted = [each for each in known if any(map(each.file.is_relative_to, walk.unreadable))]
    scan = Scan(previous.cache, walk)
    for candidate in (*select_prompts(walk), *unlisted):
        try:
            scan.files[candidate.path] = scan_file(candidate, walk.root, previous)
        except NotAPrompt:
            walk.pass_over(candidate.file, "Project files")
    walk.candidates.clear()  # each file keeps its own
    if not previous.files:  # later, someone may still be loading a file of the previous scan
        scan.cache.keep_only(scan.files)
    scan.cache.save()
    scan.broken = [each for each in scan.files.values() if each.problem]
    loaded = [each.listed for each in scan.files.values() if each.listed]
    for listed in with_unique_names(with_code_owners(library, loaded)).values():
        scan.add(listed)
    return scan


def scan_file(candidate: Candidate, root: Path, previous: Scan) -> ScannedFile:
    known = previous.files.get(candidate.path) or previous.cache.recall(candidate)
    if known and known.settled and known.candidate == candidate and are_unchanged(known.stamps):
        return known
    started, files = time.time_ns(), FileAccess(root, candidate.file, candidate.linked)
    try:
        prompt = read_prompt(candidate, files)
    except DocumentError as error:
        last_good, problem = known.listed if known else None, error.naming(candidate.path)
        return ScannedFile(candidate, files.stamps, last_good, problem, _is_settled(files, started))
    listed = ListedFile.of(prompt)
    scanned = ScannedFile(candidate, files.stamps, listed, None, _is_settled(files, started))
    previous.cache.put(scanned, prompt)
    return scanned


def _is_settled(files: FileAccess, read_at: int) -> bool:
    stamps = filter(None, files.stamps.values())
    return all(abs(read_at - changed) > _CLOCK_TICK_NS for changed, _, _ in stamps)
