"""People, their editors that sign in, and those that have reached the gateway."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "person",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("groups", sa.JSON(), nullable=False),
        sa.Column("role_values", sa.JSON(), nullable=False),
        sa.Column("are_groups_left_out", sa.Boolean(), nullable=False),
        sa.Column("signed_in_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "editor_grant",
        sa.Column("id", sa.Text(), sa.ForeignKey("token.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("client_name", sa.Text(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("secret_digest", sa.Text(), nullable=False),
        sa.Column("spent_digests", sa.JSON(), nullable=False),
        sa.Column("renewed_at", sa.DateTime(timezone=True)),
    )
    op.create_table(
        "editor_contact",
        sa.Column("person", sa.Text(), primary_key=True),
        sa.Column("client_name", sa.Text(), nullable=False),
        sa.Column("first_at", sa.DateTime(timezone=True), nullable=False),
    )
