"""Reads what a server says of itself in the handshake, however malformed."""

from dataclasses import dataclass

from mcp.extensions.skills.types import EXTENSION_ID as SKILLS_EXTENSION

from promptshelf.upstream.descriptor_checks import checked_icons
from promptshelf.upstream.replies import ServerInfo


@dataclass(frozen=True)
class Capabilities:
    has_prompts: bool
    announces_changes: bool
    has_skills: bool


def read_capabilities(declared: object) -> Capabilities:
    # If the declaration is unreadable, assume prompts, since listing them is the only way to know.
    prompts = declared.get("prompts") if isinstance(declared, dict) else {}
    announces_changes = isinstance(prompts, dict) and bool(prompts.get("listChanged"))
    extensions = declared.get("extensions") if isinstance(declared, dict) else None
    has_skills = isinstance(extensions, dict) and SKILLS_EXTENSION in extensions
    return Capabilities(prompts is not None, announces_changes, has_skills)


def read_server_info(declared: object, protocol_version: str, transport: str) -> ServerInfo:
    fields = declared if isinstance(declared, dict) else {}
    name, version = (
        value if isinstance(value := fields.get(key), str) else "" for key in ("name", "version")
    )
    icons = checked_icons(fields.get("icons"))
    return ServerInfo(name, version, protocol_version, transport, icons)
