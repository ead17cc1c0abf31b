"""Reads one prompt file: Markdown in its several dialects, or Gemini's TOML."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from mcp_types import Icon

from promptshelf.sources.documents import DocumentError, decode, parse_toml, spelled_loosely
from promptshelf.sources.library import placeholders
from promptshelf.sources.library.arguments import (
    Argument,
    declared_arguments,
    inferred_arguments,
    position_names,
)
from promptshelf.sources.library.file_access import FileAccess
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.front_matter import Fields, split_front_matter
from promptshelf.sources.library.icon_field import icons_for
from promptshelf.sources.library.message_markers import Section, split_messages
from promptshelf.sources.library.placeholders import Dialect, Placeholder

PROMPT_SUFFIX = re.compile(r"(?:(?:\.prompt)?\.md|\.markdown|\.toml)$", re.I)
SKILL_FILE = "skill.md"


def label(path: Path, folder: Path) -> str:
    """The path as messages give it: relative, and spelled the same on every system."""
    return _portable(path.relative_to(folder).as_posix())


def name_from_path(path: Path, folder: Path) -> str:
    if path.name.lower() == SKILL_FILE:
        return _portable(path.parent.name)
    return PROMPT_SUFFIX.sub("", label(path, folder)).replace("/", "-").strip()


def read_prompt(files: FileAccess) -> FilePrompt:
    """Raises DocumentError if the file cannot be used."""
    fields, sections = _read_sections(files)
    declared = declared_arguments(fields)
    copilot = files.prompt.name.lower().endswith(".prompt.md")
    dialect = Dialect(declared, position_names(fields, declared), editor=copilot)
    found = _first_uses(sections, dialect)
    icons, doubts = _icons(fields, files)
    if declared:
        doubts += _mismatches(declared, found, fields.line("arguments"))
    return FilePrompt(
        name=fields.text("name") or name_from_path(files.prompt, files.folder),
        title=fields.text("title"),
        description=fields.text("description"),
        tags=fields.texts("tags"),
        icons=icons,
        arguments=inferred_arguments(found, fields) if declared is None else declared,
        messages=tuple(
            (each.role, placeholders.parse(each.content, dialect))
            if isinstance(each.content, str)
            else (each.role, each.content)
            for each in sections
        ),
        warnings=tuple(doubt.naming(label(files.prompt, files.folder)) for doubt in doubts),
    )


def _portable(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def _read_sections(files: FileAccess) -> tuple[Fields, list[Section]]:
    text = decode(files.read(files.prompt))
    is_toml = files.prompt.suffix.lower() == ".toml"
    fields, body, first_line = _split_toml(text) if is_toml else split_front_matter(text)
    sections = split_messages(body, first_line, files)
    if not sections:
        raise DocumentError("the prompt has no text", first_line)
    return fields, sections


def _split_toml(text: str) -> tuple[Fields, str, int]:
    fields = Fields(spelled_loosely(parse_toml(text)), text)
    body = fields.values.get("prompt")
    if not isinstance(body, str):
        raise DocumentError("the file needs a `prompt` that is text", fields.line("prompt"))
    # TOML drops the line break that follows opening triple quotes.
    starts_below = re.search(r"""^prompt\s*=\s*(?:"{3}|'{3})\n""", text, re.M)
    return fields, body, fields.line("prompt") + bool(starts_below)


def _first_uses(sections: list[Section], dialect: Dialect) -> dict[Placeholder, int]:
    """Each placeholder, with the line on which it first appears."""
    uses: dict[Placeholder, int] = {}
    for section in sections:
        if isinstance(section.content, str):
            line, counted = section.line, 0
            for offset, placeholder in placeholders.find(section.content, dialect):
                line, counted = line + section.content.count("\n", counted, offset), offset
                uses.setdefault(placeholder, line)
    return uses


def _icons(fields: Fields, files: FileAccess) -> tuple[list[Icon] | None, list[DocumentError]]:
    try:
        icon = fields.text("icon")
        return icons_for(icon, files) if icon else None, []
    except DocumentError as error:
        return None, [DocumentError(f"the icon is left out: {error.reason}", fields.line("icon"))]


def _mismatches(
    declared: Mapping[str, Argument], found: Mapping[Placeholder, int], declared_on: int
) -> Iterator[DocumentError]:
    for placeholder, line in found.items():
        if placeholder.name not in declared:
            reason = f"the placeholder `{placeholder.written}` is undeclared, so it stays as text"
            yield DocumentError(reason, line)
    used = {placeholder.name for placeholder in found}
    for name in declared:
        if name not in used:
            yield DocumentError(f"the argument `{name}` is declared but unused", declared_on)
