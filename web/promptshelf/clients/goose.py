"""Goose."""

import yaml

from promptshelf.clients.client import Client
from promptshelf.clients.config_snippet import Address, Snippet, without_blanks
from promptshelf.clients.quoting import normalise, shell_word
from promptshelf.clients.slash_command import Command, Target
from promptshelf.jsontypes import Json


def command(target: Target) -> Command:
    line = Command(f"/prompt {shell_word(target.name)}")
    line.add_named(target, "", shell_word)
    return line


def snippet(address: Address) -> Snippet:
    entry: Json = {"name": address.name, "enabled": True}
    if address.url:
        entry |= {"type": "streamable_http", "uri": address.url, "headers": address.headers}
    else:
        entry |= {"type": "stdio", "cmd": "".join(address.command[:1]), "args": address.command[1:]}
        entry |= {"envs": address.env}
    config = {"extensions": {normalise(address.name): without_blanks(entry)}}
    text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True).strip()
    return Snippet("Add to Goose's config.yaml", text)


CLIENT = Client("goose", "Goose", snippet, command, skills_folder=".agents/skills")
