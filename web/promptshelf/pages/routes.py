"""Every page but the catalog's own, which the app has from the start."""

from promptshelf.pages import (
    attention,
    changes,
    collection_members,
    collections,
    connect,
    consent,
    curation,
    duplicates,
    edit,
    examples,
    history,
    labels,
    models,
    playground,
    prompt,
    run,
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
        edit,  # first, so that "new" is not taken for an id
        playground,
        run,
        examples,
        models,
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
