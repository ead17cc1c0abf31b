"""VS Code."""

from promptshelf.clients.client import Client
from promptshelf.clients.config_snippet import Address, Snippet, json_snippet, server_entry
from promptshelf.clients.quoting import normalise
from promptshelf.clients.slash_command import Command, Target


def command(target: Target) -> Command:
    name = f"{normalise(target.server, '.')}.{normalise(target.name, '.')}"
    asks = " and asks for the arguments" if target.arguments else ""
    return Command(f"/{name}", hint=f"The menu lists it as /mcp.{name}{asks}.")


def snippet(address: Address) -> Snippet:
    entry = {"type": address.transport} | server_entry(address)
    return json_snippet("Add to .vscode/mcp.json", {"servers": {address.name: entry}})


CLIENT = Client("vscode", "VS Code", snippet, command, skills_folder=".github/skills")
