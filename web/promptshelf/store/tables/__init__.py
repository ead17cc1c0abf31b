"""The tables. A change to any of them needs a new migration."""

from promptshelf.store.tables.access_tables import PersonRow, SharedValueRow, TokenRow
from promptshelf.store.tables.authoring_tables import EditRow, LabelMoveRow, LabelRow
from promptshelf.store.tables.curation_tables import (
    CollectionRow,
    CollectionSlugRow,
    ExampleRow,
    MembershipRow,
    StarRow,
)
from promptshelf.store.tables.editor_tables import ContactRow, GrantRow
from promptshelf.store.tables.prompt_tables import CURRENT_VERSION, PromptRow, VersionRow
from promptshelf.store.tables.search_tables import VectorRow
from promptshelf.store.tables.server_tables import (
    AddedServerRow,
    DeclarationRow,
    IconRow,
    OAuthRecordRow,
    ServerRemovalRow,
    ServerRow,
)
from promptshelf.store.tables.usage_tables import UsageRow

__all__ = [
    "CURRENT_VERSION",
    "AddedServerRow",
    "CollectionRow",
    "CollectionSlugRow",
    "ContactRow",
    "DeclarationRow",
    "EditRow",
    "ExampleRow",
    "GrantRow",
    "IconRow",
    "LabelMoveRow",
    "LabelRow",
    "MembershipRow",
    "OAuthRecordRow",
    "PersonRow",
    "PromptRow",
    "ServerRemovalRow",
    "ServerRow",
    "SharedValueRow",
    "StarRow",
    "TokenRow",
    "UsageRow",
    "VectorRow",
    "VersionRow",
]
