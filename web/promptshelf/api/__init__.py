"""The JSON door."""

from promptshelf.api import (
    authoring,
    collections,
    exports,
    health,
    metrics,
    models,
    prompts,
    search,
    servers,
    webhooks,
)

ROUTERS = (
    prompts.router,
    models.router,
    authoring.router,
    exports.router,
    search.router,
    collections.router,
    servers.router,
    webhooks.router,
    health.router,
    metrics.router,
)
