"""Which replica declares which server, servers' removals, and when texts were checked."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column(
        "server", sa.Column("capture_all", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("server", sa.Column("texts_checked_at", sa.DateTime(timezone=True)))
    op.add_column("prompt", sa.Column("captured_at", sa.DateTime(timezone=True)))
    op.add_column("version", sa.Column("content_digest", sa.Text()))
    op.create_table(
        "declaration",
        sa.Column("server_id", sa.Text(), sa.ForeignKey("server.id"), primary_key=True),
        sa.Column("replica", sa.Text(), primary_key=True),
        sa.Column("groups", sa.JSON(), nullable=False),
        sa.Column("runnable", sa.Boolean(), nullable=False),
        sa.Column("ends_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "server_removal",
        sa.Column("server_id", sa.Text(), sa.ForeignKey("server.id"), primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), primary_key=True),
        sa.Column("prompt_count", sa.Integer(), nullable=False),
    )
