"""The HTML door."""

from promptshelf.pages import (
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
    usage,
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
