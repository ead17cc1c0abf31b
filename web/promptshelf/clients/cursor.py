"""Cursor, which publishes no slash command for MCP prompts."""

from promptshelf.clients.client import Client
from promptshelf.clients.config_snippet import Address, Snippet, json_snippet, server_entry


def snippet(address: Address) -> Snippet:
    return json_snippet(
        "Add to .cursor/mcp.json", {"mcpServers": {address.name: server_entry(address)}}
    )


CLIENT = Client("cursor", "Cursor", snippet, skills_folder=".cursor/skills")
