"""Splits a prompt's body into messages at its marker lines."""

import mimetypes
import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

import filetype
from mcp_types import (
    AudioContent,
    BlobResourceContents,
    EmbeddedResource,
    ImageContent,
    Role,
    TextResourceContents,
)

from promptshelf.sources.documents import DocumentError, decode
from promptshelf.sources.library.file_access import FileAccess

Attachment = ImageContent | AudioContent | EmbeddedResource

_MARKER = re.compile(
    r"<!--\s*(?:(?:role\s*:\s*)?(?P<role>user|assistant)\s*|attach\s*:(?P<file>.+))-->", re.I
)
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")


@dataclass(frozen=True)
class Section:
    role: Role
    content: str | Attachment
    line: int


def split_messages(body: str, first_line: int, files: FileAccess) -> list[Section]:
    sections: list[Section] = []
    role: Role = "user"
    lines = body.split("\n")
    start = 0
    for index, marker in _markers(lines):
        sections += _text(role, lines[start:index], first_line + start)
        start = index + 1
        if marker["role"]:
            role = "user" if marker["role"].lower() == "user" else "assistant"
        else:
            line = first_line + index
            sections.append(Section(role, _attach(marker["file"].strip(), line, files), line))
    return sections + _text(role, lines[start:], first_line + start)


def _markers(lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """Marker lines, except those that a code block only shows."""
    fence = None
    for index, line in enumerate(map(str.strip, lines)):
        if fence:
            if line.startswith(fence) and not line.strip(fence[0]):
                fence = None
        elif opening := _FENCE.match(line):
            fence = opening[0]
        elif marker := _MARKER.fullmatch(line):
            yield index, marker


def _text(role: Role, lines: list[str], first_line: int) -> list[Section]:
    for blank, line in enumerate(lines):
        if line.strip():
            return [Section(role, "\n".join(lines[blank:]).rstrip(), first_line + blank)]
    return []


def _attach(reference: str, line: int, files: FileAccess) -> Attachment:
    try:
        path = files.beside_prompt(reference)
        data = files.read(path)
        name = path.relative_to(files.folder).as_posix()
    except DocumentError as error:
        raise DocumentError(f"cannot attach {reference}: {error.reason}", line) from None
    except ValueError:
        raise DocumentError(f"cannot attach {reference}: use a relative path", line) from None
    return _attachment(data, name)


def _attachment(data: bytes, name: str) -> Attachment:
    # The URI is relative to the folder, so that it is the same on every machine.
    uri = f"file:///{quote(name, errors='replace')}"
    try:
        text = decode(data)
    except DocumentError:
        return _binary(data, uri)
    guess = mimetypes.guess_type(name)[0] or ""
    mime_type = guess if guess.startswith("text/") or guess.endswith("json") else "text/plain"
    return EmbeddedResource(resource=TextResourceContents(uri=uri, mime_type=mime_type, text=text))


def _binary(data: bytes, uri: str) -> Attachment:
    mime_type = filetype.guess_mime(data) or "application/octet-stream"
    encoded = b64encode(data).decode()
    if mime_type.startswith("image/"):
        return ImageContent(data=encoded, mime_type=mime_type)
    if mime_type.startswith("audio/"):
        return AudioContent(data=encoded, mime_type=mime_type)
    blob = BlobResourceContents(uri=uri, mime_type=mime_type, blob=encoded)
    return EmbeddedResource(resource=blob)
