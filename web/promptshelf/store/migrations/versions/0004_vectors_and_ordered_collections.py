"""Vectors for search by meaning. Collections get an order, notes, a pin and lasting addresses."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "vector",
        sa.Column("model", sa.Text(), primary_key=True),
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )
    op.create_table("collection_slug", sa.Column("slug", sa.Text(), primary_key=True))
    op.execute("INSERT INTO collection_slug SELECT slug FROM collection")
    for table, column in (
        ("collection", sa.Column("pinned", sa.Boolean, nullable=False, server_default=sa.false())),
        ("collection", sa.Column("form_key", sa.Text(), nullable=False, server_default="")),
        ("membership", sa.Column("position", sa.Integer(), nullable=False, server_default="0")),
        ("membership", sa.Column("note", sa.Text(), nullable=False, server_default="")),
    ):
        op.add_column(table, column)
    op.execute(
        """
        UPDATE membership SET position = numbered.n
        FROM (
            SELECT slug, prompt_id, row_number() OVER (PARTITION BY slug ORDER BY name, id) AS n
            FROM membership JOIN prompt ON id = prompt_id
        ) AS numbered
        WHERE (numbered.slug, numbered.prompt_id) = (membership.slug, membership.prompt_id)
        """
    )
