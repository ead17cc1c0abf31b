"""Codex, which publishes no slash command for MCP prompts."""

import tomli_w

from promptshelf.clients.client import Client
from promptshelf.clients.config_snippet import Address, Snippet, server_entry
from promptshelf.clients.quoting import normalise


def snippet(address: Address) -> Snippet:
    entry = server_entry(address)
    if "headers" in entry:
        entry["http_headers"] = entry.pop("headers")
    text = tomli_w.dumps({"mcp_servers": {normalise(address.name): entry}}).strip()
    return Snippet("Add to ~/.codex/config.toml", text)


CLIENT = Client("codex", "Codex", snippet, skills_folder=".agents/skills")
