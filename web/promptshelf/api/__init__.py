"""The JSON door."""

from promptshelf.api import operations, prompts, servers

ROUTERS = (prompts.router, servers.router, operations.router)
