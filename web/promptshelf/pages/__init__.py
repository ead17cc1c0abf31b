"""The HTML door."""

from promptshelf.pages import (
    catalog,
    changes,
    collections,
    connect,
    curation,
    history,
    playground,
    prompt,
    servers,
    sign_in,
    tokens,
    usage,
)

ROUTERS = tuple(
    module.router
    for module in (
        catalog,
        playground,
        prompt,
        curation,
        history,
        changes,
        usage,
        collections,
        servers,
        connect,
        sign_in,
        tokens,
    )
)
