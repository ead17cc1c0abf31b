"""Reads rows into plain dataclasses, so that no table object leaves the code that queries it."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

from sqlmodel import Session
from sqlmodel.sql.expression import SelectOfScalar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Model = TypeVar("Model", bound="DataclassInstance")


def read_as(session: Session, model: type[Model], query: SelectOfScalar[Any]) -> list[Model]:
    """`query` selects from one table. Only the columns that `model` has as fields are loaded."""
    table = query.column_descriptions[0]["entity"]
    columns = [getattr(table, each.name) for each in fields(model)]
    return [model(*row) for row in session.execute(query.with_only_columns(*columns))]
