"""The tables. A change here needs a new migration."""

from datetime import date, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, Index
from sqlmodel import Field, SQLModel

from promptshelf.store.columns import AnyText, now


class Status(StrEnum):
    CONNECTING = "connecting"
    OK = "ok"
    ERROR = "error"
    NEEDS_AUTH = "needs_auth"
    DISABLED = "disabled"


class CaptureState(StrEnum):
    UNTRIED = "untried"
    CAPTURED = "captured"
    DYNAMIC = "dynamic"
    FAILED = "failed"


class Server(SQLModel, table=True):
    id: str = Field(primary_key=True, sa_type=AnyText)
    name: str = Field(sa_type=AnyText)

    # From the configuration. `setup` is the entry with its secrets masked.
    configured: bool = True
    setup: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    groups: list[str] = Field(default_factory=list, sa_type=JSON)
    capture_mode: str = Field(default="used", sa_type=AnyText)

    # From the last refresh.
    status: str = Field(default=Status.CONNECTING, sa_type=AnyText)
    error: str | None = Field(default=None, sa_type=AnyText)
    failing_since: datetime | None = None
    warnings: list[str] = Field(default_factory=list, sa_type=JSON)
    rejections: list[str] = Field(default_factory=list, sa_type=JSON)
    transport: str = Field(default="", sa_type=AnyText)
    protocol_version: str = Field(default="", sa_type=AnyText)
    version: str = Field(default="", sa_type=AnyText)
    icon_id: str | None = Field(default=None, sa_type=AnyText)
    dark_icon_id: str | None = Field(default=None, sa_type=AnyText)
    prompt_count: int = 0
    refreshed_at: datetime | None = None
    recaptured_at: datetime | None = None

    # What replicas follow: any change to this row, to its prompts, and requested restarts.
    stamp: int = Field(default=0, sa_type=BigInteger)
    revision: int = Field(default=0, sa_type=BigInteger)
    restarts: int = 0
    lease_holder: str = Field(default="", sa_type=AnyText)
    lease_ends_at: datetime = Field(default_factory=now)

    @property
    def all_warnings(self) -> list[str]:
        return [*self.setup["warnings"], *self.warnings]

    @property
    def is_down(self) -> bool:
        return self.status in (Status.ERROR, Status.NEEDS_AUTH)


class AddedServer(SQLModel, table=True):
    """An HTTP server added through the browser or the API."""

    __tablename__ = "added_server"

    name: str = Field(primary_key=True, sa_type=AnyText)
    groups: list[str] = Field(default_factory=list, sa_type=JSON)
    sealed: str = Field(sa_type=AnyText)  # its URL and credentials, encrypted


class OAuthRecord(SQLModel, table=True):
    __tablename__ = "oauth_record"

    key: str = Field(primary_key=True, sa_type=AnyText)
    sealed: str = Field(sa_type=AnyText)
    expires_at: datetime | None = None


class Icon(SQLModel, table=True):
    server_id: str = Field(primary_key=True, foreign_key="server.id", sa_type=AnyText)
    id: str = Field(primary_key=True, sa_type=AnyText)
    media_type: str = Field(sa_type=AnyText)
    data: bytes


class Prompt(SQLModel, table=True):
    __table_args__ = (Index("ix_prompt_revision", "server_id", "revision"),)

    id: str = Field(primary_key=True, sa_type=AnyText)
    server_id: str = Field(foreign_key="server.id", sa_type=AnyText)
    name: str = Field(sa_type=AnyText)
    gateway_name: str = Field(unique=True, sa_type=AnyText)
    descriptor: dict[str, Any] = Field(sa_type=JSON)
    digest: str = Field(sa_type=AnyText)
    icon_id: str | None = Field(default=None, sa_type=AnyText)
    dark_icon_id: str | None = Field(default=None, sa_type=AnyText)
    tags: list[str] = Field(default_factory=list, sa_type=JSON)  # those added in the browser
    revision: int = Field(sa_type=BigInteger)  # the server's, when this row last changed

    # Copied from the newest version, so that lists need no join.
    version: int = 1
    removed: bool = False
    changed_at: datetime
    broken_at: datetime | None = None  # of the newest breaking one

    capture_wanted: bool = False
    capture_off: bool = False
    capture_arguments: dict[str, str] | None = Field(default=None, sa_type=JSON)
    capture_state: str = Field(default=CaptureState.UNTRIED, sa_type=AnyText)
    capture_error: str | None = Field(default=None, sa_type=AnyText)


class Version(SQLModel, table=True):
    prompt_id: str = Field(primary_key=True, foreign_key="prompt.id", sa_type=AnyText)
    number: int = Field(primary_key=True)
    server_id: str = Field(foreign_key="server.id", sa_type=AnyText)
    created_at: datetime = Field(index=True)
    change: str = Field(sa_type=AnyText)  # added, changed, removed or restored
    breaking: bool = False
    summary: str = Field(sa_type=AnyText)
    descriptor: dict[str, Any] = Field(sa_type=JSON)
    text: str | None = Field(default=None, sa_type=AnyText)
    server_version: str = Field(default="", sa_type=AnyText)
    note: str = Field(default="", sa_type=AnyText)


class Usage(SQLModel, table=True):
    """A daily total."""

    prompt_id: str = Field(primary_key=True, foreign_key="prompt.id", sa_type=AnyText)
    day: date = Field(primary_key=True, index=True)
    version: int = Field(primary_key=True)
    event: str = Field(primary_key=True, sa_type=AnyText)
    client: str = Field(primary_key=True, sa_type=AnyText)
    server_id: str = Field(foreign_key="server.id", sa_type=AnyText)
    count: int = Field(sa_type=BigInteger)
    microseconds: int = Field(sa_type=BigInteger)


class Star(SQLModel, table=True):
    person: str = Field(primary_key=True, sa_type=AnyText)
    prompt_id: str = Field(primary_key=True, foreign_key="prompt.id", sa_type=AnyText)


class Collection(SQLModel, table=True):
    slug: str = Field(primary_key=True, sa_type=AnyText)
    name: str = Field(sa_type=AnyText)
    description: str = Field(default="", sa_type=AnyText)


class Membership(SQLModel, table=True):
    slug: str = Field(
        primary_key=True, foreign_key="collection.slug", ondelete="CASCADE", sa_type=AnyText
    )
    prompt_id: str = Field(primary_key=True, foreign_key="prompt.id", sa_type=AnyText)


class Example(SQLModel, table=True):
    id: str = Field(primary_key=True, sa_type=AnyText)
    prompt_id: str = Field(foreign_key="prompt.id", index=True, sa_type=AnyText)
    name: str = Field(sa_type=AnyText)
    arguments: dict[str, str] = Field(sa_type=JSON)
    created_at: datetime = Field(default_factory=now)


class Token(SQLModel, table=True):
    """An API token, or a browser's sign-in. Only a digest of its secret is kept."""

    id: str = Field(primary_key=True, sa_type=AnyText)
    digest: str = Field(unique=True, sa_type=AnyText)
    kind: str = Field(sa_type=AnyText)  # api or browser
    name: str = Field(sa_type=AnyText)
    person: str = Field(sa_type=AnyText)
    role: str = Field(sa_type=AnyText)
    groups: list[str] = Field(default_factory=list, sa_type=JSON)
    parent_id: str | None = Field(default=None, sa_type=AnyText)  # the token that it came from
    created_at: datetime = Field(default_factory=now)
    expires_at: datetime | None = None


class SharedValue(SQLModel, table=True):
    """A random value that all replicas agree on."""

    __tablename__ = "shared_value"

    name: str = Field(primary_key=True, sa_type=AnyText)
    value: str = Field(sa_type=AnyText)
