"""Finds a prompt's placeholders, and fills them in one pass of plain text."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

_PLACEHOLDER = re.compile(
    r"\{\{(?P<braces>[^{}\n]{1,100})\}\}"
    r"|\$\{input:(?P<input>[^:{}\n]{1,100})(?::(?P<hint>[^{}\n]*))?\}"
    r"|\$\{(?P<editor>selection|selectedText|file)\}"
    r"|\$(?P<rest>ARGUMENTS)\b"
    r"|\$(?P<position>[1-9])(?![.,]?\d)"
)
_EDITOR_HINTS = {
    "selection": "The text selected in the editor.",
    "selectedText": "The text selected in the editor.",
    "file": "The path of the file open in the editor.",
}


@dataclass(frozen=True)
class Placeholder:
    name: str
    written: str
    hint: str | None = None
    catch_all: bool = False
    position: int | None = None


Template = tuple[str | Placeholder, ...]


@dataclass(frozen=True)
class Dialect:
    """What a file's format and front matter make a placeholder."""

    declared: Collection[str] | None = None  # None means that arguments are inferred
    positions: Sequence[str] = ()  # the names of $1, $2...
    editor: bool = False  # Copilot's ${selection} and ${file}


def find(text: str, dialect: Dialect) -> Iterator[tuple[int, Placeholder]]:
    """Everything that reads as a placeholder, declared or not, with its offset."""
    for match in _PLACEHOLDER.finditer(text):
        if placeholder := _placeholder(match, dialect):
            yield match.start(), placeholder


def parse(text: str, dialect: Dialect) -> Template:
    parts: list[str | Placeholder] = []
    position = 0
    for start, placeholder in find(text, dialect):
        if dialect.declared is None or placeholder.name in dialect.declared:
            parts += [text[position:start], placeholder]
            position = start + len(placeholder.written)
    return (*parts, text[position:])


def fill(template: Template, values: Mapping[str, str]) -> list[str]:
    """The pieces of the text, left unjoined so that the caller can measure them first."""
    return [part if isinstance(part, str) else values[part.name] for part in template]


def _placeholder(match: re.Match[str], dialect: Dialect) -> Placeholder | None:
    written = match[0]
    if match["rest"]:
        name = "ARGUMENTS" if "ARGUMENTS" in (dialect.declared or ()) else "arguments"
        return Placeholder(name, written, catch_all=True)
    if match["position"]:
        position = int(match["position"])
        if position > len(dialect.positions):
            return None
        return Placeholder(dialect.positions[position - 1], written, position=position)
    if name := match["editor"]:
        return Placeholder(name, written, _EDITOR_HINTS[name]) if dialect.editor else None
    name = (match["braces"] or match["input"]).strip()
    if match["input"] and name:
        return Placeholder(name, written, (match["hint"] or "").strip() or None)
    if name in (dialect.declared or ()) or _is_name(name):
        return Placeholder(name, written, catch_all=name == "args")
    return None


def _is_name(text: str) -> bool:
    return not text.startswith("-") and text.replace("-", "_").isidentifier()
