"""How prompts are used."""

from datetime import date

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

from promptshelf.store.columns import AnyText


class UsageRow(SQLModel, table=True):
    """A daily total."""

    __tablename__ = "usage"

    prompt_id: str = Field(primary_key=True, foreign_key="prompt.id", sa_type=AnyText)
    day: date = Field(primary_key=True, index=True)
    version: int = Field(primary_key=True)
    event: str = Field(primary_key=True, sa_type=AnyText)
    client: str = Field(primary_key=True, sa_type=AnyText)
    server_id: str = Field(foreign_key="server.id", sa_type=AnyText)
    count: int = Field(sa_type=BigInteger)
    microseconds: int = Field(sa_type=BigInteger)
