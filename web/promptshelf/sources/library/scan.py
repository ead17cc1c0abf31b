"""Scans a library, reading only the files that changed since the last scan."""

import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from promptshelf.origin import DialectCount, LibrarySummary
from promptshelf.sources.documents import DocumentError
from promptshelf.sources.library.candidate import Candidate
from promptshelf.sources.library.code_owners import with_code_owners
from promptshelf.sources.library.dialects import DIALECTS
from promptshelf.sources.library.file_access import FileAccess
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.file_reader import NotAPrompt, read_prompt
from promptshelf.sources.library.selection import select_prompts
from promptshelf.sources.library.unique_names import with_unique_names
from promptshelf.sources.library.walk import Walk, walk_library
from promptshelf.sources.spec import Library

# Two saves within one tick of the file system's clock can carry the same stamp.
_CLOCK_TICK_NS = 20_000_000


@dataclass(frozen=True)
class ScannedFile:
    candidate: Candidate
    files: FileAccess
    prompt: FilePrompt | None  # when there is a problem, the last version that loaded
    problem: str | None
    settled: bool  # its stamps are old enough to be trusted


@dataclass
class Scan:
    files: dict[str, ScannedFile] = field(default_factory=dict)  # by path
    prompts: dict[str, FilePrompt] = field(default_factory=dict)  # by name, with last good versions
    names: list[str] = field(default_factory=list)  # sorted, of the files that are good now
    warnings: list[str] = field(default_factory=list)
    links: set[Path] = field(default_factory=set)
    summary: LibrarySummary | None = None

    @property
    def broken(self) -> list[ScannedFile]:
        return [each for each in self.files.values() if each.problem]


def scan_library(library: Library, previous: Scan) -> Scan:
    chosen = DIALECTS[library.format] if library.format else None
    walk = walk_library(library.folder, library.as_given or library.folder, chosen)
    # The files in an unreadable folder are tried too, so that they fail and do not seem removed.
    known = (each.candidate for each in previous.files.values())
    unlisted = [each for each in known if any(map(each.file.is_relative_to, walk.unreadable))]
    scan = Scan(warnings=walk.warnings, links=walk.links)
    for candidate in (*select_prompts(walk), *unlisted):
        try:
            scan.files[candidate.path] = _read(
                candidate, walk.root, previous.files.get(candidate.path)
            )
        except NotAPrompt:
            walk.pass_over(candidate.file, "Project files")
    loaded = [each.prompt for each in scan.files.values() if each.prompt]
    scan.prompts = with_unique_names(with_code_owners(library, loaded))
    good = [each for each in scan.prompts.values() if not scan.files[each.candidate.path].problem]
    scan.names = sorted(prompt.name for prompt in good)
    scan.warnings += [warning for prompt in good for warning in prompt.warnings]
    scan.summary = _summary(walk, good)
    return scan


def _read(candidate: Candidate, root: Path, known: ScannedFile | None) -> ScannedFile:
    if known and known.settled and known.candidate == candidate and known.files.unchanged():
        return known
    started = time.time_ns()
    files = FileAccess(root, candidate.file, candidate.linked)
    prompt, problem = known.prompt if known else None, None
    try:
        prompt = read_prompt(candidate, files)
    except DocumentError as error:
        problem = error.naming(candidate.path)
    stamps = filter(None, files.stamps.values())
    settled = all(abs(started - changed) > _CLOCK_TICK_NS for changed, _, _ in stamps)
    return ScannedFile(candidate, files, prompt, problem, settled)


def _summary(walk: Walk, prompts: list[FilePrompt]) -> LibrarySummary:
    counts = Counter((each.candidate.dialect.label, each.candidate.kind) for each in prompts)
    found = (DialectCount(dialect=d, kind=kind, count=n) for (d, kind), n in counts.most_common())
    return LibrarySummary(
        layout=walk.layout, found=tuple(found), passed_over=tuple(walk.passed_over)
    )
