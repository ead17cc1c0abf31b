"""Finds a folder's prompt files, and reads those that changed since the last scan."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from mcp_types import Prompt

from promptshelf.sources.documents import DocumentError
from promptshelf.sources.library.file_access import FileAccess
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.prompt_file import (
    PROMPT_SUFFIX,
    SKILL_FILE,
    label,
    name_from_path,
    read_prompt,
)

# Two saves within one tick of the file system's clock can carry the same stamp.
_CLOCK_TICK_NS = 20_000_000


class FolderError(Exception):
    """The folder as a whole cannot be listed."""


@dataclass(frozen=True)
class ScannedFile:
    files: FileAccess
    prompt: FilePrompt | None  # when there is a problem, the last version that loaded
    problem: str | None
    settled: bool


@dataclass
class Scan:
    readings: dict[Path, ScannedFile] = field(default_factory=dict)
    names: dict[Path, str] = field(default_factory=dict)
    prompts: dict[str, FilePrompt] = field(default_factory=dict)
    descriptors: list[Prompt] = field(default_factory=list)  # by name, without the bad files
    problems: list[tuple[str | None, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def scan_folder(folder: Path, previous: Scan) -> Scan:
    scan = Scan()
    root = Path(os.path.realpath(folder))
    for path in sorted(_prompt_files(root, previous, scan)):
        scan.readings[path] = _read(path, root, previous.readings.get(path))
    for path in sorted(scan.readings, key=lambda path: _claim(scan.readings[path], previous)):
        _add(scan, scan.readings[path], previous)
    scan.descriptors.sort(key=lambda descriptor: descriptor.name)
    return scan


def is_ignored(name: str) -> bool:
    return name.startswith((".", "_")) or name.lower() in ("readme.md", "node_modules")


def _prompt_files(root: Path, previous: Scan, scan: Scan) -> Iterator[Path]:
    pending = [(root, False)]
    while pending:
        directory, in_skill = pending.pop()
        try:
            entries = [entry for entry in os.scandir(directory) if not is_ignored(entry.name)]
        except OSError as error:
            if directory == root:
                raise FolderError(_unlistable(root, error)) from None
            scan.warnings.append(_unlistable(label(directory, root), error))
            # Its files fail one by one, so that they are not taken for removed.
            if not isinstance(error, FileNotFoundError):
                yield from (path for path in previous.readings if path.is_relative_to(directory))
            continue
        # The other files of a skill are its reference material.
        in_skill |= directory != root and any(each.name.lower() == SKILL_FILE for each in entries)
        for entry in entries:
            path = directory / entry.name
            if entry.is_dir(follow_symlinks=False):
                pending.append((path, in_skill))
            elif PROMPT_SUFFIX.search(entry.name):
                if not in_skill or entry.name.lower() == SKILL_FILE:
                    yield path
            elif entry.is_symlink() and os.path.isdir(path):  # noqa: PTH112 - it never raises
                scan.warnings.append(f"{label(path, root)}: links to folders are not followed.")


def _unlistable(folder: object, error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return f"The prompt folder {folder} does not exist."
    return f"The prompt folder {folder} cannot be read ({error.strerror})."


def _read(path: Path, root: Path, known: ScannedFile | None) -> ScannedFile:
    if known and known.settled and known.files.unchanged():
        return known
    started = time.time_ns()
    files = FileAccess(root, path)
    prompt, problem = known.prompt if known else None, None
    try:
        prompt = read_prompt(files)
    except DocumentError as error:
        problem = error.naming(label(path, root))
    stamps = filter(None, files.stamps.values())
    settled = all(abs(started - changed) > _CLOCK_TICK_NS for changed, _, _ in stamps)
    return ScannedFile(files, prompt, problem, settled)


def _claim(reading: ScannedFile, previous: Scan) -> tuple[bool, bool]:
    """Orders files that want one name: the file called so, then the one that had it."""
    path = reading.files.prompt
    wanted = reading.prompt.name if reading.prompt else None
    return wanted != name_from_path(path, reading.files.folder), wanted != previous.names.get(path)


def _add(scan: Scan, reading: ScannedFile, previous: Scan) -> None:
    path, root, prompt = reading.files.prompt, reading.files.folder, reading.prompt
    own_name = name_from_path(path, root)
    if reading.problem or not prompt:
        name = previous.names.get(path, own_name)
        scan.problems.append((name, reading.problem or ""))
        if prompt and name not in scan.prompts:
            scan.names[path], scan.prompts[name] = name, prompt
        return
    if prompt.name in scan.prompts:
        clash = f"{label(path, root)}: another file has the name `{prompt.name}`"
        if own_name in scan.prompts:
            scan.problems.append((None, f"{clash}; rename one of them."))
            return
        scan.warnings.append(f"{clash}, so this one is called `{own_name}`.")
        prompt = replace(prompt, name=own_name)
    scan.names[path], scan.prompts[prompt.name] = prompt.name, prompt
    scan.descriptors.append(prompt.descriptor)
    scan.warnings += prompt.warnings
