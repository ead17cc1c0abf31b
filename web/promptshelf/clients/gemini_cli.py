"""Gemini CLI."""

from promptshelf.clients.client import Client
from promptshelf.clients.config_snippet import Address, Snippet, json_snippet, server_entry
from promptshelf.clients.quoting import double_quoted
from promptshelf.clients.slash_command import USE_TEXT, Command, Target


def command(target: Target) -> Command:
    line = Command("/" + "-".join(target.name.split()))
    line.add_named(target, "--", lambda value: double_quoted(value, '\\"') if value else None)
    if target.message_count > 1:
        line.warnings.append(f"Gemini CLI uses only the first message. {USE_TEXT}")
    return line


def snippet(address: Address) -> Snippet:
    entry = ({"type": address.transport} if address.url else {}) | server_entry(address)
    return json_snippet("Add to .gemini/settings.json", {"mcpServers": {address.name: entry}})


CLIENT = Client("gemini-cli", "Gemini CLI", snippet, command, skills_folder=".gemini/skills")
