"""Inserts thousands of rows at a fraction of SQLAlchemy's cost for each."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Column, Connection, insert
from sqlmodel import SQLModel


def insert_columns(
    connection: Connection,
    model: type[SQLModel],
    shared: Mapping[str, object],
    own: Mapping[str, Sequence[object]],
) -> None:
    """`shared` has the values that all rows have, and `own` has a value for each row, by column.

    Most of an import's columns hold one value, which is converted once and not for every row.
    """
    table, dialect = SQLModel.metadata.tables[str(model.__tablename__)], connection.dialect
    [count] = {len(values) for values in own.values()}
    columns = []
    for column in table.columns:
        convert = column.type.dialect_impl(dialect).bind_processor(dialect) or _as_it_is
        values = own.get(column.name) or [shared.get(column.name, _default(column))]
        is_uniform = all(each is values[0] for each in values)
        columns.append([convert(values[0])] * count if is_uniform else map(convert, values))
    style = "qmark" if dialect.name == "sqlite" else "format"
    by_position = connection.engine.url.get_dialect()(paramstyle=style)  # type: ignore[call-arg]
    statement = str(insert(table).compile(dialect=by_position))
    connection.exec_driver_sql(statement, list(zip(*columns, strict=True)))


def _default(column: Column[Any]) -> object:
    return getattr(column.default, "arg", None)


def _as_it_is(value: object) -> object:
    return value
