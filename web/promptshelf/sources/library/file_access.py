"""The only way a prompt reads a file: from inside its library, noting what it depends on."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from promptshelf.sources.documents import MB, DocumentError, read_bytes

PROMPT_FILE_LIMIT = 2 * MB

Stamp = tuple[int, int, int] | None  # change time, size and inode; None if there is no file
Stamps = dict[Path, Stamp]


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return max(status.st_mtime_ns, status.st_ctime_ns), status.st_size, status.st_ino


def are_unchanged(stamps: Stamps) -> bool:
    return all(stamp(path) == known for path, known in stamps.items())


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, this does not raise on a loop


@dataclass
class FileAccess:
    root: Path  # the library's, resolved
    prompt: Path
    linked: Path | None = None  # the folder outside `root` through a link to which it was found
    stamps: Stamps = field(default_factory=dict)
    is_on_disk: ClassVar[bool] = True  # so that the folder of a skill can be listed

    def read(self, path: Path, limit: int = PROMPT_FILE_LIMIT) -> bytes:
        self.depend_on(path)
        real = os.path.realpath(path)
        if (target := path if real == str(path) else Path(real)) is not path:
            self.depend_on(target)  # a save is reported under that name, and not the link's
        if not self.may_read(target):
            raise DocumentError("the file is outside the prompt folder")
        return read_bytes(target, limit)

    def may_read(self, path: Path) -> bool:
        """`path` has no links left in it."""
        folders = (each.parts for each in (self.root, self.linked) if each)
        return any(path.parts[: len(parts)] == parts for parts in folders)

    def depend_on(self, path: Path) -> None:
        self.stamps[path] = stamp(path)

    def beside_prompt(self, reference: str) -> Path:
        if "\0" in reference:
            raise DocumentError("this is not a file name")
        return Path(os.path.normpath(self.prompt.parent / reference.replace("\\", "/")))
