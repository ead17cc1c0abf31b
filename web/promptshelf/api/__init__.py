"""The JSON door."""

from promptshelf.api import collections, health, metrics, prompts, search, servers

ROUTERS = (
    prompts.router,
    search.router,
    collections.router,
    servers.router,
    health.router,
    metrics.router,
)
