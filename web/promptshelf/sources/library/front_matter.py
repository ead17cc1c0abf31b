"""The fields at the top of a prompt file."""

import json
import re
from dataclasses import dataclass
from typing import Any

from promptshelf.sources.documents import (
    DocumentError,
    parse_yaml,
    spelled_loosely,
    whole_characters,
)

_OPENING = re.compile(r"\s*---[^\S\n]*(?:\n|\Z)")
_CLOSING = re.compile(r"^---+[^\S\n]*(?:\n|\Z)", re.M)
_FIELD = re.compile(r"([^\W\d][\w .-]*):")


@dataclass(frozen=True)
class Fields:
    values: dict[str, Any]  # keys are spelled loosely
    source: str = ""  # the top of the file, in which to look up line numbers

    def get(self, key: str) -> Any:
        value = self.values.get(key)
        return None if value == "" else value

    def text(self, key: str) -> str | None:
        value = self.get(key)
        return None if value is None else self.scalar(value, key).strip() or None

    def texts(self, key: str) -> tuple[str, ...]:
        """A list, which may also be written as one line with commas."""
        value = self.get(key) or []
        items = value if isinstance(value, list) else self.scalar(value, key).split(",")
        texts = (self.scalar(item, key).strip() for item in items if item is not None)
        return tuple(dict.fromkeys(filter(None, texts)))

    def flag(self, key: str) -> bool:
        word = (self.text(key) or "false").lower()
        if word not in ("true", "yes", "false", "no"):
            raise DocumentError(f"`{key}` must be true or false", self.line(key))
        return word in ("true", "yes")

    def scalar(self, value: object, key: str) -> str:
        if isinstance(value, list | dict):
            raise DocumentError(f"`{key}` must be text; put it in quotes", self.line(key))
        return str(value).lower() if isinstance(value, bool) else whole_characters(str(value))

    def line(self, key: str) -> int:
        found = re.search(rf"^\[*{re.escape(key)}\b", self.source, re.I | re.M)
        return self.source.count("\n", 0, found.start()) + 1 if found else 1


def split_front_matter(text: str) -> tuple[Fields, str, int]:
    """The fields, the body, and the number of the body's first line."""
    opening = _OPENING.match(text)
    if not opening:
        return Fields({}), text, 1
    first_line = opening[0].count("\n") + 1
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise DocumentError("the front matter has no closing `---` line", max(first_line - 1, 1))
    # To YAML, the no-break spaces that come with pasted text are not spaces.
    source = text[opening.end() : closing.start()].replace("\xa0", " ")
    if _is_prose(source):
        return Fields({}), text, 1
    values = _read(source, first_line)
    top = text[: closing.end()]
    return Fields(spelled_loosely(values), top), text[closing.end() :], top.count("\n") + 1


def _is_prose(source: str) -> bool:
    """Markdown draws horizontal rules with `---` too."""
    lines = [line.lstrip("{ \"'") for line in map(str.strip, source.split("\n"))]
    written = [line for line in lines if line and not line.startswith("#")]
    return bool(written) and not any(re.match(r"""[\w .-]+["']?:""", line) for line in written)


def _read(source: str, first_line: int) -> dict[str, Any]:
    try:
        values = parse_yaml(source)
    except DocumentError:
        values = source
    if values is None or isinstance(values, dict):
        return values or {}
    # Clients accept lines such as `description: Fix it: quickly`, so people write them.
    return dict(_read_field(block, line) for line, block in _blocks(source, first_line))


def _blocks(source: str, first_line: int) -> list[tuple[int, str]]:
    """Each top-level field with the lines that continue it."""
    blocks: list[tuple[int, list[str]]] = []
    for number, line in enumerate(source.split("\n"), first_line):
        if _FIELD.match(line):
            blocks.append((number, [line]))
        elif blocks and (not line or line[0].isspace() or line[0] in "-]}"):
            blocks[-1][1].append(line)
        elif line.strip() and not line.lstrip().startswith("#"):
            raise DocumentError("front matter needs lines of the form `field: value`", number)
    return [(number, "\n".join(lines)) for number, lines in blocks]


def _read_field(block: str, line: int) -> tuple[str, Any]:
    key, _, written = block.partition(":")
    try:
        return key, parse_yaml(f"field: {written}")["field"]
    except DocumentError as error:
        if key.strip().lower() in ("arguments", "tags"):
            reason = f"`{key}` is not valid YAML; check its brackets, quotes and indentation"
            raise DocumentError(reason, line + (error.line or 1) - 1) from None
    try:
        return key, json.loads(written)  # JSON escapes an emoji in a way that YAML refuses
    except (ValueError, RecursionError):
        return key, " ".join(written.split())
