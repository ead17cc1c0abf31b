"""A prompt's descriptor: its item in `prompts/list`."""

from dataclasses import dataclass, field

from promptshelf.jsontypes import Json
from promptshelf.titles import title_from_name

MAX_ARGUMENTS = 1000


@dataclass(frozen=True, slots=True)
class Argument:
    name: str
    title: str | None = None
    description: str | None = None
    required: bool = False
    default: str | None = None
    json: Json = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def parse(cls, json: Json) -> "Argument":
        title, description, default = (
            json.get("title"),
            json.get("description"),
            json.get("default"),
        )
        return cls(json["name"], title, description, json["required"], default, json)

    @property
    def label(self) -> str:
        return self.title or self.name


@dataclass(frozen=True, slots=True)
class Descriptor:
    """`json` is all that the server sent, with the fields that we do not know."""

    name: str
    title: str | None
    description: str | None
    arguments: tuple[Argument, ...]
    json: Json = field(repr=False)

    @classmethod
    def parse(cls, json: Json) -> "Descriptor":
        """For JSON that is known to be valid. A server's own goes through `checked_descriptor`."""
        arguments = tuple(map(Argument.parse, json["arguments"]))
        return cls(json["name"], json.get("title"), json.get("description"), arguments, json)

    @property
    def display_title(self) -> str:
        return (self.title or "").strip() or title_from_name(self.name)

    @property
    def icons(self) -> list[Json]:
        icons: list[Json] = self.json.get("icons", [])
        return icons

    @property
    def meta(self) -> Json:
        meta: Json = self.json.get("_meta", {})
        return meta

    def without_meta(self, *keys: str) -> "Descriptor":
        if self.meta.keys().isdisjoint(keys):
            return self
        meta = {key: value for key, value in self.meta.items() if key not in keys}
        rest = {key: value for key, value in self.json.items() if key != "_meta"}
        return Descriptor.parse(rest | {"_meta": meta} if meta else rest)
