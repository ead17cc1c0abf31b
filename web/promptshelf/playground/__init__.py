"""Trying a prompt: checking arguments, rendering, completing, and answering its questions."""
