"""The MCP clients that we write commands and set-up for."""

from collections.abc import Callable
from dataclasses import dataclass

from promptshelf.playground import client_setup, commands
from promptshelf.playground.client_setup import Address, Setup
from promptshelf.playground.commands import Command, Target


@dataclass(frozen=True)
class Client:
    key: str
    label: str
    setup: Callable[[Address], Setup]
    command: Callable[[Target], Command] | None = None  # None where no syntax is published
    where_to_find: str = ""


CLIENTS = {
    client.key: client
    for client in (
        Client("claude-code", "Claude Code", client_setup.claude_code, commands.claude_code),
        Client("vscode", "VS Code", client_setup.vscode, commands.vscode),
        Client("gemini-cli", "Gemini CLI", client_setup.gemini_cli, commands.gemini_cli),
        Client("zed", "Zed", client_setup.zed, commands.zed),
        Client("goose", "Goose", client_setup.goose, commands.goose),
        Client("opencode", "opencode", client_setup.opencode, commands.opencode),
        Client("kiro", "Kiro", client_setup.kiro, commands.kiro),
        Client("cursor", "Cursor", client_setup.cursor),
        Client(
            "claude-desktop",
            "Claude Desktop",
            client_setup.claude_desktop,
            where_to_find="It lists prompts in the + menu, under Connectors.",
        ),
        Client("codex", "Codex", client_setup.codex),
    )
}
DEFAULT_CLIENT = CLIENTS["claude-code"]


def commands_for(target: Target) -> dict[str, Command]:
    return {key: client.command(target) for key, client in CLIENTS.items() if client.command}
