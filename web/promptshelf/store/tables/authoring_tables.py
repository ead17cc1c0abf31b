"""Labels on versions, and the edits that people make in the browser."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from promptshelf.store.columns import AnyText, now


class LabelRow(SQLModel, table=True):
    __tablename__ = "label"

    prompt_id: str = Field(primary_key=True, foreign_key="prompt.id", sa_type=AnyText)
    label: str = Field(primary_key=True, index=True, sa_type=AnyText)
    version: int


class LabelMoveRow(SQLModel, table=True):
    __tablename__ = "label_move"

    prompt_id: str = Field(primary_key=True, foreign_key="prompt.id", sa_type=AnyText)
    created_at: datetime = Field(primary_key=True, default_factory=now)
    label: str = Field(primary_key=True, sa_type=AnyText)
    before: int | None  # None when it was first put on
    after: int | None  # None when it was taken off
    moved_by: str = Field(sa_type=AnyText)


class EditRow(SQLModel, table=True):
    """The last save of a file in a folder or, with a branch, an open proposal to a repository."""

    __tablename__ = "edit"

    server_id: str = Field(primary_key=True, foreign_key="server.id", sa_type=AnyText)
    path: str = Field(primary_key=True, sa_type=AnyText)
    branch: str = Field(default="", primary_key=True, sa_type=AnyText)
    revision: str = Field(sa_type=AnyText)  # of the text that was saved or proposed
    author: str = Field(sa_type=AnyText)
    person: str = Field(default="", sa_type=AnyText)  # the author's id, since names can be alike
    message: str = Field(sa_type=AnyText)
    commit: str = Field(default="", sa_type=AnyText)
    created_at: datetime = Field(default_factory=now)
