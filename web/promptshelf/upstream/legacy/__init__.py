"""Elicitation as it was before MCP 2026-07-28: asked in the middle of an open call."""
