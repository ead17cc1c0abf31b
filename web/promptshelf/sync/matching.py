"""Finds which stored prompt each file in a library is, though files move and names change."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from rapidfuzz import fuzz, process

from promptshelf.origin import Origin
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.listed_file import ListedFile

# For a file that was edited as it moved. Short texts are too often alike by chance.
_LEAST_SIMILARITY = 80
_SHORTEST_TEXT, _LONGEST_TEXT = 60, 2000
_MOST_PAIRS = 10_000


@dataclass(frozen=True)
class Unmatched:
    """A stored prompt that no listed one is identical to."""

    id: str
    name: str
    removed: bool
    origin: Origin | None  # None if it was stored by a release that kept no paths


Key = Callable[[str, Origin | ListedFile], Hashable]  # from a prompt's name and origin

# The surest sign first.
_SIGNS: tuple[Key, ...] = (
    lambda name, origin: origin.path,
    lambda name, origin: (origin.content_digest, name),
    lambda name, origin: (origin.content_digest, PurePosixPath(origin.path or "").name),
    lambda name, origin: origin.content_digest,
    lambda name, origin: name,
)


def match_files(
    files: list[ListedFile],
    stored: list[Unmatched],
    load: Callable[[ListedFile], FilePrompt],
    texts_of: Callable[[list[str]], Mapping[str, str | None]],
) -> dict[str, str]:
    """The stored id for each file's name. A prompt that was removed is matched only last."""
    matcher = _Matcher(files)
    present = [each for each in stored if not each.removed]
    left = matcher.match(present)
    if 0 < len(left) * len(matcher.files) <= _MOST_PAIRS:
        matcher.match_by_likeness(texts_of([each.id for each in left if each.origin]), load)
    matcher.match([each for each in stored if each.removed])
    return matcher.ids


class _Matcher:
    def __init__(self, files: list[ListedFile]) -> None:
        self.files = {each.name: each for each in sorted(files, key=lambda f: f.path)}
        self.ids: dict[str, str] = {}

    def match(self, stored: list[Unmatched]) -> list[Unmatched]:
        """Returns those that are left."""
        for sign in _SIGNS:
            stored = self._pair(
                stored,
                lambda each, sign=sign: each.origin and sign(each.name, each.origin),
                lambda file, sign=sign: sign(file.name, file),
            )
        for name_of in (lambda f: f.candidate.path_name, lambda f: f.stated_name, lambda f: f.name):
            stored = self._pair(stored, lambda each: None if each.origin else each.name, name_of)
        return stored

    def match_by_likeness(
        self, texts: Mapping[str, str | None], load: Callable[[ListedFile], FilePrompt]
    ) -> None:
        old = {
            id: text[:_LONGEST_TEXT]
            for id, text in texts.items()
            if text and len(text) >= _SHORTEST_TEXT
        }
        for file in list(self.files.values()):
            parts = (part for message in load(file).template.messages for part in message.parts)
            text = "".join(part for part in parts if isinstance(part, str))[:_LONGEST_TEXT]
            if best := process.extractOne(
                text, old, scorer=fuzz.ratio, score_cutoff=_LEAST_SIMILARITY
            ):
                self._take(file, best[2])
                del old[best[2]]

    def _pair(
        self,
        stored: list[Unmatched],
        of_stored: Callable[..., Hashable],
        of_file: Callable[..., Hashable],
    ) -> list[Unmatched]:
        waiting: defaultdict[Hashable, list[Unmatched]] = defaultdict(list)
        for each in stored:
            waiting[of_stored(each)].append(each)
        for file in list(self.files.values()) if stored else ():
            if (key := of_file(file)) is not None and waiting.get(key):
                self._take(file, waiting[key].pop().id)
        return [each for group in waiting.values() for each in group]

    def _take(self, file: ListedFile, id: str) -> None:
        self.ids[file.name] = id
        del self.files[file.name]
