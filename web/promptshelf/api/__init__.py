"""The JSON door."""

from promptshelf.api import metrics, operations, prompts, servers

ROUTERS = (prompts.router, servers.router, operations.router, metrics.router)
