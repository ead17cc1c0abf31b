"""Connections to MCP servers. The only user of the SDK's client."""
