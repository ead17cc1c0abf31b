"""Tells PostgreSQL's planner that tables have grown, sooner than autovacuum would."""

from sqlalchemy import bindparam, text
from sqlmodel import SQLModel

from promptshelf.store.database import Database

_DOUBLED = text(
    """
    SELECT CAST(CAST(oid AS regclass) AS text) FROM pg_class
    WHERE relname IN :names AND pg_table_is_visible(oid)
    AND pg_relation_size(oid) / CAST(current_setting('block_size') AS int) > 2 * relpages + 8
    """
).bindparams(bindparam("names", expanding=True))


def analyze_if_doubled(db: Database, *tables: type[SQLModel]) -> None:
    """Call this between the transactions of an import.

    A plan that was made for a small table reads all of it for each row of a join or a foreign key
    check, so an import that keeps such a plan takes quadratic time.
    """
    if db.is_sqlite:
        return
    for [name] in db.rows(_DOUBLED, names=[each.__tablename__ for each in tables]):
        with db.write() as session:
            session.execute(text(f"ANALYZE (SKIP_LOCKED) {name}"))
