"""Text that someone has typed for a library's file, read as the library would read it."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from promptshelf.errors import Invalid, TooLarge
from promptshelf.sources.documents import DocumentError
from promptshelf.sources.library.candidate import Candidate
from promptshelf.sources.library.file_access import PROMPT_FILE_LIMIT, FileAccess, real_path
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.file_reader import NotAPrompt, read_prompt
from promptshelf.sources.library.would_be import candidate_at
from promptshelf.sources.spec import Library

_LONGEST_PATH = 200


@dataclass
class _FilesWithDraft(FileAccess):
    draft: bytes = field(kw_only=True)

    def read(self, path: Path, limit: int = PROMPT_FILE_LIMIT) -> bytes:
        return self.draft if path == self.prompt else super().read(path, limit)

    def may_read(self, path: Path) -> bool:
        """Being allowed to edit prompts is no reason to see the `.env` that lies beside them."""
        own = set(self.prompt.parts)
        is_hidden = any(part.startswith(".") and part not in own for part in real_path(path).parts)
        return not is_hidden and super().may_read(path)


def compile_draft(library: Library, path: str, text: str, *, quickly: bool = True) -> FilePrompt:
    candidate = prompt_file(library, path, quickly=quickly)
    try:
        data = text.encode()
    except UnicodeEncodeError:
        raise Invalid("The text holds a character that cannot be saved.") from None
    if len(data) > PROMPT_FILE_LIMIT:
        raise TooLarge("A prompt file has a limit of 2 MB.")
    files = _FilesWithDraft(real_path(library.folder), candidate.file, draft=data)
    try:
        return read_prompt(candidate, files)
    except DocumentError as error:
        raise Invalid(error.naming(candidate.path)) from error
    except NotAPrompt as error:
        raise Invalid(f"{candidate.path}: the file needs a `prompt` that is text.") from error


def prompt_file(library: Library, path: str, *, quickly: bool = True) -> Candidate:
    """Refuses any path that leads out of the library, or to anything but a prompt's own file."""
    parts = PurePosixPath(path := unicodedata.normalize("NFC", path.strip())).parts
    is_plain = (
        path.isprintable() and not set(path) & set('\\:*?"<>|') and len(path) <= _LONGEST_PATH
    )
    if not (parts and is_plain and "/".join(parts) == path) or {"/", "..", ".git"} & set(
        map(str.lower, parts)
    ):
        raise Invalid("Give a plain path inside the library, such as review.md or team/review.md.")
    root = real_path(library.folder)
    target = real_path(root / path)
    if not target.is_relative_to(root):
        raise Invalid(f"{path} is a link that leads outside the library.")
    if any(each.is_file() for each in target.parents):
        raise Invalid(f"A part of {path} is a file, and not a folder.")
    for each in dict.fromkeys((target.relative_to(root).as_posix(), path)):
        if (candidate := candidate_at(library, each, quickly=quickly)) is None:
            raise Invalid(
                f"This library would not read {each} as a prompt. "
                "Name it like the prompts that it has, and put it beside them."
            )
    assert candidate
    return candidate
