"""Webhooks and their outbox, owners, deprecation, when a star was last seen, and more counts."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

Time = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "webhook",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("server", sa.Text()),
        sa.Column("collection", sa.Text()),
        sa.Column("breaking_only", sa.Boolean(), nullable=False),
        sa.Column("base_url", sa.Text(), nullable=False),
        sa.Column("created_at", Time, nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("paused_until", Time, nullable=False),
        sa.Column("lease_ends_at", Time, nullable=False),
    )
    op.create_table(
        "delivery",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column(
            "webhook_id", sa.Text(), sa.ForeignKey("webhook.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("events", sa.JSON(), nullable=False),
        sa.Column("created_at", Time, nullable=False),
        sa.Column("due_at", Time),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("delivered", sa.Boolean(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
    )
    op.create_index("ix_delivery_due", "delivery", ["webhook_id", "due_at"])
    op.create_index("ix_delivery_created", "delivery", ["webhook_id", "created_at"])

    op.add_column("prompt", sa.Column("assigned_owner", sa.Text()))
    op.add_column(
        "prompt", sa.Column("deprecated", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("prompt", sa.Column("replaced_by", sa.Text()))

    op.add_column("star", sa.Column("seen_at", Time))
    op.execute(
        sa.table("star", sa.column("seen_at", Time)).update().values(seen_at=datetime.now(UTC))
    )

    op.create_table(
        "headcount",
        sa.Column("subject", sa.Text(), primary_key=True),
        sa.Column("server_id", sa.Text(), primary_key=True),
        sa.Column("week", sa.Date(), primary_key=True, index=True),
        sa.Column("people", sa.Integer(), nullable=False),
    )
    op.create_table(
        "counted",
        sa.Column("week", sa.Date(), primary_key=True),
        sa.Column("mark", sa.Text(), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "server_usage",
        sa.Column("server_id", sa.Text(), sa.ForeignKey("server.id"), primary_key=True),
        sa.Column("event", sa.Text(), primary_key=True),
        sa.Column("count", sa.BigInteger(), nullable=False),
    )
    op.execute(
        "INSERT INTO server_usage (server_id, event, count) "
        "SELECT server_id, event, sum(count) FROM usage GROUP BY server_id, event"
    )
