"""opencode."""

from promptshelf.clients.client import Client
from promptshelf.clients.config_snippet import Address, Snippet, json_snippet, without_blanks
from promptshelf.clients.quoting import normalise, quote_without_escapes
from promptshelf.clients.slash_command import Command, Target


def command(target: Target) -> Command:
    line = Command(f"/{normalise(target.server)}:{normalise(target.name)}")
    line.add_positional(target, lambda value: quote_without_escapes(value, "\"'"))
    if target.arguments:
        line.hint = "opencode fills in values after the server has answered, not before."
    return line


def snippet(address: Address) -> Snippet:
    remote = {"type": "remote", "url": address.url, "headers": address.headers}
    local = {"type": "local", "command": address.command, "environment": address.env}
    entry = without_blanks(remote if address.url else local)
    return json_snippet("Add to opencode.json", {"mcp": {address.name: entry}})


CLIENT = Client("opencode", "opencode", snippet, command, skills_folder=".opencode/skills")
