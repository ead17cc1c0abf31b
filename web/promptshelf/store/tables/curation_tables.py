"""What people add to prompts."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from promptshelf.store.columns import AnyText, now


class StarRow(SQLModel, table=True):
    __tablename__ = "star"

    person: str = Field(primary_key=True, sa_type=AnyText)
    prompt_id: str = Field(primary_key=True, foreign_key="prompt.id", sa_type=AnyText)
    seen_at: datetime | None = None  # when they starred it, or last looked at its changes


class CollectionRow(SQLModel, table=True):
    __tablename__ = "collection"

    slug: str = Field(primary_key=True, sa_type=AnyText)
    name: str = Field(sa_type=AnyText)
    description: str = Field(default="", sa_type=AnyText)
    pinned: bool = False
    form_key: str = Field(default="", sa_type=AnyText)  # of the form that created it
    revision: int = 0  # rises with each change, so that the gateway need not read the members


class CollectionSlugRow(SQLModel, table=True):
    """Every slug ever given out. An editor's config may still hold a deleted collection's."""

    __tablename__ = "collection_slug"

    slug: str = Field(primary_key=True, sa_type=AnyText)


class MembershipRow(SQLModel, table=True):
    __tablename__ = "membership"

    slug: str = Field(
        primary_key=True, foreign_key="collection.slug", ondelete="CASCADE", sa_type=AnyText
    )
    prompt_id: str = Field(primary_key=True, foreign_key="prompt.id", sa_type=AnyText)
    position: int = 0
    note: str = Field(default="", sa_type=AnyText)


class ExampleRow(SQLModel, table=True):
    __tablename__ = "example"

    id: str = Field(primary_key=True, sa_type=AnyText)
    prompt_id: str = Field(foreign_key="prompt.id", index=True, sa_type=AnyText)
    name: str = Field(sa_type=AnyText)
    arguments: dict[str, str] = Field(sa_type=JSON)
    expect: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    created_at: datetime = Field(default_factory=now)
