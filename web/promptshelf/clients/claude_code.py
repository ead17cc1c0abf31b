"""Claude Code."""

import re
import shlex

from promptshelf.clients.client import Client
from promptshelf.clients.config_snippet import Address, Snippet
from promptshelf.clients.quoting import normalise, quote_without_escapes
from promptshelf.clients.slash_command import USE_TEXT, Command, Target


def command(target: Target) -> Command:
    name = re.sub(r"\s", "_", target.name)
    line = Command(f"/mcp__{normalise(target.server)}__{name}")
    bare_length = len(line.text)
    line.warn_of_spaces(target.name)
    line.add_positional(target, lambda value: quote_without_escapes(value, '"') if value else None)
    if '"' in line.text[bare_length:]:
        line.warnings.append(f"Current releases split a quoted value at spaces. {USE_TEXT}")
    return line


def snippet(address: Address) -> Snippet:
    words = ["claude", "mcp", "add", "--transport", address.transport, normalise(address.name)]
    if address.url:
        words.append(address.url)
        for name, value in address.headers.items():
            words += ["--header", f"{name}: {value}"]
    else:
        for name, value in address.env.items():
            words += ["--env", f"{name}={value}"]
        words += ["--", *address.command]
    return Snippet("Run in a terminal", shlex.join(words))


CLIENT = Client("claude-code", "Claude Code", snippet, command, skills_folder=".claude/skills")
