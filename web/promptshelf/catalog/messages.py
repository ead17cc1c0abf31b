"""The text in a prompt's messages."""

import json

from promptshelf.catalog.identity import digest
from promptshelf.jsontypes import Json


def text_of(content: object) -> str | None:
    """The text that a content block carries, embedded resources included."""
    match content:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "resource", "resource": {"text": str(text)}}:
            return text
    return None


def plain_text(messages: list[Json]) -> str:
    """What can be pasted into a chat: every text, and nothing else."""
    texts = (text_of(message.get("content")) for message in messages)
    return "\n\n".join(text for text in texts if text is not None)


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
