"""Reads a prompt's descriptor, which is stored as the server sent it."""

import re
from dataclasses import dataclass

from promptshelf.jsontypes import Json
from promptshelf.sources.spec import TAGS_KEY

MAX_TAG_LENGTH = 40
_WORD_BREAK = re.compile(r"[\s_\-./:]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


@dataclass(frozen=True)
class Argument:
    name: str
    title: str | None = None
    description: str | None = None
    required: bool = False
    default: str | None = None

    @property
    def label(self) -> str:
        return self.title or self.name


def arguments_of(descriptor: Json) -> list[Argument]:
    return [
        Argument(
            argument["name"],
            argument.get("title"),
            argument.get("description"),
            argument["required"],
            argument.get("default"),
        )
        for argument in descriptor["arguments"]
    ]


def title_of(descriptor: Json) -> str:
    return descriptor.get("title", "").strip() or _title_from_name(descriptor["name"])


def tags_of(descriptor: Json) -> list[str]:
    published = descriptor.get("_meta", {}).get(TAGS_KEY)
    if not isinstance(published, list):
        return []
    return tidy_tags([tag[:MAX_TAG_LENGTH] for tag in published if isinstance(tag, str)])


def with_tags_lifted(descriptor: Json) -> Json:
    """For comparisons, where a file's tags read better as a field than as metadata."""
    if not (tags := tags_of(descriptor)):
        return descriptor
    return without_meta(descriptor, TAGS_KEY) | {"tags": ", ".join(tags)}


def without_meta(descriptor: Json, key: str) -> Json:
    if key not in descriptor.get("_meta", {}):
        return descriptor
    meta = {name: value for name, value in descriptor["_meta"].items() if name != key}
    rest = {name: value for name, value in descriptor.items() if name != "_meta"}
    return rest | {"_meta": meta} if meta else rest


def tidy_tags(tags: list[str]) -> list[str]:
    tidy = ("-".join(tag.lower().lstrip("# ").split()) for tag in tags)
    return list(dict.fromkeys(filter(None, tidy)))


def _title_from_name(name: str) -> str:
    words = [word for word in _WORD_BREAK.split(name) if word]
    if " " not in name:
        words = [word.lower() if word.istitle() else word for word in words]
    title = " ".join(words) or name
    return title[:1].upper() + title[1:]
