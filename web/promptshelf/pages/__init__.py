"""The HTML door."""

from promptshelf.pages import (
    catalog,
    changes,
    collection_members,
    collections,
    connect,
    curation,
    duplicates,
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
        collection_members,
        duplicates,
        servers,
        connect,
        sign_in,
        tokens,
    )
)
