"""Totals kept beside the daily usage rows, which cost no more to read as the days add up."""

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

from promptshelf.store.columns import AnyText


class ServerUsageRow(SQLModel, table=True):
    """For all time."""

    __tablename__ = "server_usage"

    server_id: str = Field(primary_key=True, foreign_key="server.id", sa_type=AnyText)
    event: str = Field(primary_key=True, sa_type=AnyText)
    count: int = Field(sa_type=BigInteger)
