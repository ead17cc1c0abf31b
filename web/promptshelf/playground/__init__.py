"""Trying a prompt: checking arguments, rendering, completing, and slash commands."""
