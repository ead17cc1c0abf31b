"""A prompt that has been read from a file, ready to list and to render."""

from dataclasses import dataclass

from promptshelf.jsontypes import Json
from promptshelf.origin import Origin
from promptshelf.sources.library.candidate import Candidate
from promptshelf.sources.library.template import Argument, Template
from promptshelf.sources.spec import TAGS_KEY


@dataclass(frozen=True)
class FilePrompt:
    candidate: Candidate
    stated_name: str | None  # in its front matter
    name: str
    title: str
    description: str | None
    tags: tuple[str, ...]
    icons: list[Json] | None
    template: Template
    source: str  # the file's text
    origin: Origin
    warnings: tuple[str, ...]

    @property
    def former_names(self) -> tuple[str, ...]:
        """What a release that did not store paths may have called it."""
        return tuple(filter(None, (self.candidate.path_name, self.stated_name)))

    def descriptor(self) -> Json:
        return _without_nulls(
            name=self.name,
            title=self.title,
            description=self.description,
            icons=self.icons,
            arguments=[_described(argument) for argument in self.template.arguments],
            _meta={TAGS_KEY: list(self.tags)} if self.tags else None,
        )


def _described(argument: Argument) -> Json:
    return _without_nulls(
        name=argument.name,
        title=argument.title,
        description=argument.description,
        required=argument.required,
        default=argument.default,  # not a field of MCP's, but the form shows it
    )


def _without_nulls(**fields: object) -> Json:
    return {key: value for key, value in fields.items() if value is not None}
