"""Lints what servers publish, for `promptshelf check` and the server's page."""
