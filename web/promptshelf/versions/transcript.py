"""A prompt's messages as the one text that a version stores."""

import json

from promptshelf.digests import digest
from promptshelf.jsontypes import Json
from promptshelf.upstream.message_text import text_of


def transcript(messages: list[Json]) -> str:
    """A text that changes whenever the messages do, and reads well in a diff."""
    if len(messages) == 1 and messages[0].get("role") == "user":
        return _spell(messages[0].get("content"))
    return "\n\n".join(f"[{each.get('role')}]\n{_spell(each.get('content'))}" for each in messages)


def _spell(content: object) -> str:
    if (text := text_of(content)) is not None:
        return text
    fingerprint = digest(json.dumps(content, sort_keys=True))[:8]
    match content:
        case {"type": str(kind), "uri": str(uri)} | {"type": str(kind), "resource": {"uri": uri}}:
            return f"[{kind} {uri} {fingerprint}]"
        case {"type": str(kind)}:
            return f"[{kind} {fingerprint}]"
    return f"[unknown content {fingerprint}]"
