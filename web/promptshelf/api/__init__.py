"""The JSON door."""

from promptshelf.api import health, metrics, prompts, servers

ROUTERS = (prompts.router, servers.router, health.router, metrics.router)
