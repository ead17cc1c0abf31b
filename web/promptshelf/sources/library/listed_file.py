"""The little that stays in memory of each prompt file. Its text is in the FileCache."""

import hashlib
from dataclasses import dataclass

from pydantic_core import to_json

from promptshelf.sources.library.candidate import Candidate
from promptshelf.sources.library.file_prompt import FilePrompt


@dataclass(frozen=True, slots=True)
class ListedFile:
    """The library's other files have a say in `name`, `owner` and `warnings`."""

    candidate: Candidate
    name: str
    owner: str
    warnings: tuple[str, ...]
    stated_name: str | None
    has_icons: bool
    revision: str  # as in its Origin
    content_digest: str
    digest: str  # of its descriptor and origin, as the file alone gives them

    @classmethod
    def of(cls, prompt: FilePrompt) -> "ListedFile":
        origin = prompt.origin
        digest = hashlib.sha256(to_json([prompt.descriptor(), origin])).hexdigest()[:20]
        return cls(
            prompt.candidate,
            prompt.name,
            origin.owner,
            prompt.warnings,
            prompt.stated_name,
            bool(prompt.icons),
            origin.revision,
            origin.content_digest,
            digest,
        )

    @property
    def path(self) -> str:
        return self.candidate.path
