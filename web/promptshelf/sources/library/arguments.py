"""A prompt file's arguments: declared in its front matter, or inferred from its text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from promptshelf.sources.documents import DocumentError, spelled_loosely
from promptshelf.sources.library.front_matter import Fields
from promptshelf.sources.library.placeholders import Placeholder

_POSITIONS = range(1, 10)


@dataclass(frozen=True)
class Argument:
    name: str
    title: str | None = None
    description: str | None = None
    required: bool = False
    default: str | None = None
    choices: tuple[str, ...] = ()


def declared_arguments(fields: Fields) -> dict[str, Argument] | None:
    """The declared arguments by name, or None if the file leaves them to be inferred."""
    if fields.get("arguments") is None:
        return None
    arguments: dict[str, Argument] = {}
    try:
        for argument in map(_argument, _declarations(fields.get("arguments"))):
            if argument.name in arguments:
                raise DocumentError(f"`{argument.name}` is declared twice")
            arguments[argument.name] = argument
    except DocumentError as error:
        raise DocumentError(f"in `arguments`, {error.reason}", fields.line("arguments")) from None
    return arguments


def inferred_arguments(placeholders: Iterable[Placeholder], fields: Fields) -> dict[str, Argument]:
    """One argument for each name: `$1` to `$9` first, then the others as they appear."""
    uses: dict[str, list[Placeholder]] = {}
    for placeholder in sorted(placeholders, key=lambda found: found.position or _POSITIONS.stop):
        uses.setdefault(placeholder.name, []).append(placeholder)
    return {name: _inferred(found, _hint(fields)) for name, found in uses.items()}


def position_names(fields: Fields, declared: dict[str, Argument] | None) -> list[str]:
    """What `$1` to `$9` are called. Without an `argument-hint` they are prices."""
    if "argumenthint" not in fields.values:
        return []
    hint = _hint(fields)
    words = re.findall(r"[\[<]([^\[\]<>]*)[\]>]", hint) or hint.split()
    names = list(declared or ("-".join(re.findall(r"\w+", word)) for word in words))
    if len(set(names)) < len(names) or not all(names):
        names = []
    return names + [f"arg{position}" for position in _POSITIONS[len(names) :]]


def _hint(fields: Fields) -> str:
    hint = fields.get("argumenthint")
    if isinstance(hint, list):  # YAML reads a lone `[message]` as a list
        return " ".join(f"[{word}]" for word in hint if isinstance(word, str))
    return fields.text("argumenthint") or "" if isinstance(hint, str) else ""


def _inferred(uses: list[Placeholder], argument_hint: str) -> Argument:
    catch_all = all(use.catch_all for use in uses)
    description = next((use.hint for use in uses if use.hint), argument_hint if catch_all else "")
    return Argument(uses[0].name, description=description or None, required=not catch_all)


def _declarations(written: object) -> list[dict[str, Any]]:
    if isinstance(written, dict):
        return [
            {**(details if isinstance(details, dict) else {"description": details}), "name": name}
            for name, details in written.items()
        ]
    items = written if isinstance(written, list) else str(written).replace(",", " ").split()
    return [item if isinstance(item, dict) else {"name": item} for item in items]


def _argument(declaration: dict[str, Any]) -> Argument:
    fields = Fields(spelled_loosely(declaration))
    name = fields.text("name")
    if not name:
        raise DocumentError("every argument needs a `name`")
    default = fields.get("default")
    return Argument(
        name=name,
        title=fields.text("title"),
        description=fields.text("description"),
        required=fields.flag("required"),
        default=None if default is None else fields.scalar(default, "default"),
        choices=fields.texts("choices"),
    )
