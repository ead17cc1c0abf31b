"""The only way a prompt reads a file: from inside its folder, noting what it depends on."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from promptshelf.sources.documents import MB, DocumentError, read_bytes

PROMPT_FILE_LIMIT = 2 * MB

Stamp = tuple[int, int, int] | None  # change time, size and inode; None if there is no file


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return max(status.st_mtime_ns, status.st_ctime_ns), status.st_size, status.st_ino


@dataclass
class FileAccess:
    folder: Path  # resolved
    prompt: Path
    stamps: dict[Path, Stamp] = field(default_factory=dict)

    def read(self, path: Path, limit: int = PROMPT_FILE_LIMIT) -> bytes:
        self.stamps[path] = stamp(path)
        target = Path(os.path.realpath(path))
        if not target.is_relative_to(self.folder):
            raise DocumentError("the file is outside the prompt folder")
        return read_bytes(target, limit)

    def beside_prompt(self, reference: str) -> Path:
        if "\0" in reference:
            raise DocumentError("this is not a file name")
        return Path(os.path.normpath(self.prompt.parent / reference.replace("\\", "/")))

    def unchanged(self) -> bool:
        return all(stamp(path) == known for path, known in self.stamps.items())
