"""How many different people use prompts, without who they are."""

from datetime import date

from sqlmodel import Field, SQLModel

from promptshelf.store.columns import AnyText


class HeadcountRow(SQLModel, table=True):
    __tablename__ = "headcount"

    subject: str = Field(primary_key=True, sa_type=AnyText)  # a prompt's id, or a fixed word
    server_id: str = Field(primary_key=True, sa_type=AnyText)  # empty for the whole catalog
    week: date = Field(primary_key=True, index=True)  # its Monday
    people: int


class CountedRow(SQLModel, table=True):
    """Says that someone is in one of this week's headcounts, but neither who nor in which."""

    __tablename__ = "counted"
    __table_args__ = ({"sqlite_with_rowid": False},)  # row ids would record the order of arrival

    week: date = Field(primary_key=True)
    mark: str = Field(primary_key=True, sa_type=AnyText)
