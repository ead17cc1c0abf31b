"""VS Code."""

import json
import re
from urllib.parse import quote

from promptshelf.clients.client import Client
from promptshelf.clients.config_snippet import Address, Snippet, json_snippet, server_entry
from promptshelf.clients.file_format import CannotCarry, FileFormat, Outline, markdown_file
from promptshelf.clients.quoting import normalise, shell_word
from promptshelf.clients.slash_command import Command, Target


def command(target: Target) -> Command:
    name = f"{normalise(target.server, '.')}.{normalise(target.name, '.')}"
    asks = " and asks for the arguments" if target.arguments else ""
    return Command(f"/{name}", hint=f"The menu lists it as /mcp.{name}{asks}.")


def snippet(address: Address) -> Snippet:
    entry = {"type": address.transport} | server_entry(address)
    return json_snippet("Add to .vscode/mcp.json", {"servers": {address.name: entry}})


def install_link(address: Address) -> str:
    entry = {"name": address.name, "type": address.transport} | server_entry(address)
    return f"vscode:mcp/install?{quote(json.dumps(entry), safe='')}"


def own_command(target: Target) -> Command:
    line = Command(f"/{target.name}")
    line.add_named(target, "", shell_word)
    return line


def write(outline: Outline) -> str:
    variables = r"input:|(?:selection|selectedText|file\w*|workspaceFolder\w*)\}"
    outline.refuse(rf"\$\{{(?:{variables})", "Copilot would replace")
    if any(re.search(r"[:|{}\n]", name) for name in outline.names):
        raise CannotCarry("An argument has a name that Copilot cannot take.")
    body = outline.spelled(lambda name, _: f"${{input:{name}}}")
    return markdown_file({"description": outline.description, "argument-hint": outline.hint}, body)


CLIENT = Client(
    "vscode",
    "VS Code",
    snippet,
    command,
    install_link=install_link,
    file_format=FileFormat(
        "copilot", "Copilot", write, ".github/prompts/{name}.prompt.md", ".github/skills"
    ),
    own_command=own_command,
)
