"""A prompt together with its server, as people see it."""

import re
from dataclasses import dataclass
from functools import cached_property

from promptshelf.catalog.descriptor import Argument, arguments_of, tags_of, title_of
from promptshelf.store.tables import Prompt, Server

_SMALL_WORDS = {"a", "an", "and", "for", "of", "the", "this", "to"}


@dataclass(frozen=True)
class Entry:
    prompt: Prompt
    server: Server

    @property
    def id(self) -> str:
        return self.prompt.id

    @property
    def name(self) -> str:
        return self.prompt.name

    @property
    def url(self) -> str:
        return f"/prompts/{self.id}"

    @cached_property
    def title(self) -> str:
        return title_of(self.prompt.descriptor)

    @property
    def description(self) -> str | None:
        return self.prompt.descriptor.get("description")

    @cached_property
    def arguments(self) -> list[Argument]:
        return arguments_of(self.prompt.descriptor)

    @property
    def published_tags(self) -> list[str]:
        return tags_of(self.prompt.descriptor)

    @property
    def tags(self) -> list[str]:
        return list(dict.fromkeys([*self.published_tags, *self.prompt.tags]))

    @property
    def icon_url(self) -> str | None:
        return self._icon_url(self._icon_owner.icon_id)

    @property
    def dark_icon_url(self) -> str | None:
        return self._icon_url(self._icon_owner.dark_icon_id)

    @property
    def monogram(self) -> str:
        first, *others = re.findall(r"[^\W_]+", self.title[:200]) or ["?"]
        second = next((word for word in others if word.lower() not in _SMALL_WORDS), first[1:])
        return f"{first[0]}{second[:1]}".upper()[:2]

    @property
    def _icon_owner(self) -> Prompt | Server:
        return self.prompt if self.prompt.icon_id else self.server

    def _icon_url(self, icon_id: str | None) -> str | None:
        return icon_id and f"/servers/{self.server.id}/icons/{icon_id}"
