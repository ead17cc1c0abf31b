"""Carries messages to a server, over stdio or HTTP, within limits."""
