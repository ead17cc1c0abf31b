"""What is wrong, or unhelpful, in a server's prompts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from promptshelf.clients.quoting import normalise
from promptshelf.descriptor import Descriptor

_MEANINGLESS = re.compile(
    r"(arg|argument|param|parameter|var|field|input|value)[_-]?\d+|\d+|foo|bar"
)


@dataclass(frozen=True)
class Finding:
    level: Literal["error", "warning"]
    code: str
    message: str
    prompt: str | None = None


def lint(
    prompts: Iterable[Descriptor], *, error: str | None, rejections: list[str], warnings: list[str]
) -> Iterator[Finding]:
    """Errors come first."""
    if error:
        yield Finding("error", "unreachable", error)
    yield from (Finding("error", "invalid", rejection) for rejection in rejections)
    yield from (Finding("warning", "source", warning) for warning in warnings)
    spellings: dict[str, str] = {}
    for descriptor in prompts:
        name = descriptor.name
        for code, message in _weaknesses(descriptor):
            yield Finding("warning", code, message, name)
        # No client replaces more characters than this, so it finds every collision.
        spelling = normalise(name)
        if (first := spellings.setdefault(spelling, name)) != name:
            message = f"Some clients spell both it and {first} as {spelling}, and offer only one."
            yield Finding("warning", "name-collision", message, name)


def _weaknesses(descriptor: Descriptor) -> Iterator[tuple[str, str]]:
    if not (descriptor.description or "").strip():
        yield "no-description", "It has no description, so it is hard to find and to choose."
    if re.search(r"\s", descriptor.name):
        yield (
            "uncallable-name",
            "Its name has a space, so Claude Code, Zed and Kiro cannot call it.",
        )
    for argument in descriptor.arguments:
        if _MEANINGLESS.fullmatch(argument.name.lower()):
            yield "argument-name", f"The argument name {argument.name} does not say what it is."
