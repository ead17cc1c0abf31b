"""The HTML door."""

from promptshelf.pages import (
    attention,
    catalog,
    changes,
    collection_members,
    collections,
    connect,
    consent,
    curation,
    duplicates,
    edit,
    history,
    labels,
    playground,
    prompt,
    server_status,
    servers,
    sign_in,
    tokens,
    upkeep,
    usage,
    usage_export,
    webhooks,
)

ROUTERS = tuple(
    module.router
    for module in (
        catalog,
        edit,  # first, so that "new" is not taken for an id
        playground,
        prompt,
        curation,
        history,
        labels,
        changes,
        usage,
        usage_export,
        attention,
        upkeep,
        webhooks,
        collections,
        collection_members,
        duplicates,
        servers,
        server_status,
        connect,
        consent,
        sign_in,
        tokens,
    )
)
