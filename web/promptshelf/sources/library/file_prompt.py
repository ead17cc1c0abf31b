"""A prompt that has been read from a file, ready to list and to render."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from mcp_types import Icon, Prompt, PromptArgument, PromptMessage, Role, TextContent

from promptshelf.sources.documents import MB
from promptshelf.sources.library.arguments import Argument
from promptshelf.sources.library.message_markers import Attachment
from promptshelf.sources.library.placeholders import Template, fill
from promptshelf.sources.spec import FILE_DIGEST_KEY, TAGS_KEY

RESULT_LIMIT = 32 * MB


class RenderError(Exception):
    """The values given cannot make this prompt."""


@dataclass(frozen=True)
class FilePrompt:
    name: str
    title: str | None
    description: str | None
    tags: tuple[str, ...]
    icons: list[Icon] | None
    arguments: Mapping[str, Argument]
    messages: tuple[tuple[Role, Template | Attachment], ...]
    warnings: tuple[str, ...]

    @cached_property
    def descriptor(self) -> Prompt:
        tags = {TAGS_KEY: list(self.tags)} if self.tags else {}
        return Prompt(
            name=self.name,
            title=self.title,
            description=self.description,
            icons=self.icons,
            arguments=[
                PromptArgument(
                    name=argument.name,
                    title=argument.title,
                    description=argument.description,
                    required=argument.required,
                )
                for argument in self.arguments.values()
            ],
            _meta={**tags, FILE_DIGEST_KEY: self._digest()},
        )

    def render(self, given: Mapping[str, str]) -> list[PromptMessage]:
        values = {name: _value(argument, given) for name, argument in self.arguments.items()}
        messages = []
        size = 0
        for role, content in self.messages:
            if isinstance(content, tuple):
                pieces = fill(content, values)
                size += sum(map(_size, pieces))
                if size > RESULT_LIMIT:
                    raise RenderError(f"The result is over the limit of {RESULT_LIMIT // MB} MB.")
                messages.append(PromptMessage(role=role, content=TextContent(text="".join(pieces))))
            else:
                messages.append(PromptMessage(role=role, content=content))
        return messages

    def _digest(self) -> str:
        defaults = {name: each.default for name, each in self.arguments.items() if each.default}
        messages = [(role, _essence(content)) for role, content in self.messages]
        return hashlib.sha256(json.dumps([defaults, messages], sort_keys=True).encode()).hexdigest()


def _value(argument: Argument, given: Mapping[str, str]) -> str:
    if argument.name in given:
        return given[argument.name]
    if argument.required and argument.default is None:
        raise RenderError(f"The argument `{argument.name}` is required.")
    return argument.default or ""


def _essence(content: Template | Attachment) -> object:
    """What reaches the output. `{{ code }}` and `{{code}}` have the same essence."""
    if isinstance(content, tuple):
        return [part if isinstance(part, str) else [part.name] for part in content]
    return content.model_dump(mode="json", exclude_none=True)


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
