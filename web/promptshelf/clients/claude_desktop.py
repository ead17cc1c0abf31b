"""Claude Desktop, which publishes no slash command for MCP prompts."""

from promptshelf.clients.client import Client
from promptshelf.clients.config_snippet import Address, Snippet, json_snippet, server_entry


def snippet(address: Address) -> Snippet:
    if address.url:  # its config file takes only local servers
        bridge = ["npx", "-y", "mcp-remote", address.url]
        for name, value in address.headers.items():
            bridge += ["--header", f"{name}: {value}"]
        address = Address(address.name, "stdio", command=bridge)
    servers = {"mcpServers": {address.name: server_entry(address)}}
    return json_snippet("Add to claude_desktop_config.json", servers)


CLIENT = Client(
    "claude-desktop",
    "Claude Desktop",
    snippet,
    where_to_find="It lists prompts in the + menu, under Connectors.",
)
