"""What search would be slow to compute again."""

from sqlalchemy import LargeBinary
from sqlmodel import Field, SQLModel

from promptshelf.store.columns import AnyText


class VectorRow(SQLModel, table=True):
    __tablename__ = "vector"

    model: str = Field(primary_key=True, sa_type=AnyText)  # a digest of its files
    digest: str = Field(primary_key=True, sa_type=AnyText)  # of the text
    vector: bytes = Field(sa_type=LargeBinary)  # empty if the model cannot read the text
