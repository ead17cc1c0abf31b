"""What to run or paste so that a client connects to a server. It never holds a secret."""

import json
import shlex
from dataclasses import dataclass, field

import yaml

from promptshelf.jsontypes import Json
from promptshelf.playground.commands import normalise
from promptshelf.store.tables import Server

BLANK = "YOUR_VALUE"


@dataclass(frozen=True)
class Address:
    """A URL with its headers, or a command line with its environment."""

    name: str
    transport: str
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    command: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, server: Server) -> "Address":
        setup = server.setup
        return cls(
            server.name,
            server.transport or setup["transport"],
            setup["url"] or "",
            dict.fromkeys(setup["headers"], BLANK),
            [setup["command"], *setup["args"]] if setup["command"] else [],
            dict.fromkeys(setup["env"], BLANK),
        )

    @classmethod
    def at_gateway(cls, name: str, url: str, needs_token: bool) -> "Address":
        return cls(name, "http", url, {"Authorization": "Bearer YOUR_TOKEN"} if needs_token else {})


@dataclass(frozen=True)
class Setup:
    where: str
    text: str


def claude_code(address: Address) -> Setup:
    words = ["claude", "mcp", "add", "--transport", address.transport, normalise(address.name)]
    if address.url:
        words.append(address.url)
        for name, value in address.headers.items():
            words += ["--header", f"{name}: {value}"]
    else:
        for name, value in address.env.items():
            words += ["--env", f"{name}={value}"]
        words += ["--", *address.command]
    return Setup("Run in a terminal", shlex.join(words))


def vscode(address: Address) -> Setup:
    entry = {"type": address.transport} | _entry(address)
    return _json("Add to .vscode/mcp.json", {"servers": {address.name: entry}})


def gemini_cli(address: Address) -> Setup:
    entry = ({"type": address.transport} if address.url else {}) | _entry(address)
    return _json("Add to .gemini/settings.json", {"mcpServers": {address.name: entry}})


def zed(address: Address) -> Setup:
    return _json("Add to Zed's settings.json", {"context_servers": {address.name: _entry(address)}})


def goose(address: Address) -> Setup:
    entry: Json = {"name": address.name, "enabled": True}
    if address.url:
        entry |= {"type": "streamable_http", "uri": address.url, "headers": address.headers}
    else:
        entry |= {"type": "stdio", "cmd": "".join(address.command[:1]), "args": address.command[1:]}
        entry |= {"envs": address.env}
    config = {"extensions": {normalise(address.name): _without_blanks(entry)}}
    text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True).strip()
    return Setup("Add to Goose's config.yaml", text)


def opencode(address: Address) -> Setup:
    remote = {"type": "remote", "url": address.url, "headers": address.headers}
    local = {"type": "local", "command": address.command, "environment": address.env}
    entry = _without_blanks(remote if address.url else local)
    return _json("Add to opencode.json", {"mcp": {address.name: entry}})


def kiro(address: Address) -> Setup:
    return _json("Add to .kiro/settings/mcp.json", {"mcpServers": {address.name: _entry(address)}})


def cursor(address: Address) -> Setup:
    return _json("Add to .cursor/mcp.json", {"mcpServers": {address.name: _entry(address)}})


def claude_desktop(address: Address) -> Setup:
    if address.url:  # its config file takes only local servers
        bridge = ["npx", "-y", "mcp-remote", address.url]
        for name, value in address.headers.items():
            bridge += ["--header", f"{name}: {value}"]
        address = Address(address.name, "stdio", command=bridge)
    servers = {"mcpServers": {address.name: _entry(address)}}
    return _json("Add to claude_desktop_config.json", servers)


def codex(address: Address) -> Setup:
    lines = [f"[mcp_servers.{normalise(address.name)}]"]
    for key, value in _entry(address).items():
        lines.append(f"{'http_headers' if key == 'headers' else key} = {_toml(value)}")
    return Setup("Add to ~/.codex/config.toml", "\n".join(lines))


def _entry(address: Address) -> Json:
    if address.url:
        return _without_blanks({"url": address.url, "headers": address.headers})
    command, args = "".join(address.command[:1]), address.command[1:]
    return _without_blanks({"command": command, "args": args, "env": address.env})


def _without_blanks(entry: Json) -> Json:
    return {key: value for key, value in entry.items() if value}


def _json(where: str, config: Json) -> Setup:
    return Setup(where, json.dumps(config, indent=2, ensure_ascii=False))


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
