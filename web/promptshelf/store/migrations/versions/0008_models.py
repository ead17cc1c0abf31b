"""Models, their policy and usage, expectations, and stored answers."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def _prompt_id() -> sa.Column[str]:
    return sa.Column("prompt_id", sa.Text(), sa.ForeignKey("prompt.id"), primary_key=True)


def upgrade() -> None:
    op.add_column("example", sa.Column("expect", sa.JSON(), nullable=False, server_default="[]"))
    op.create_table(
        "added_model",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("sealed_key", sa.Text(), nullable=False),
    )
    op.create_table(
        "model_policy",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("daily_tokens", sa.BigInteger(), nullable=False),
        sa.Column("judge", sa.Text(), nullable=False),
        sa.Column("barred_servers", sa.JSON(), nullable=False),
    )
    op.create_table(
        "allowance",
        sa.Column("day", sa.Date(), primary_key=True),
        sa.Column("person", sa.Text(), primary_key=True),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "model_usage",
        _prompt_id(),
        sa.Column("day", sa.Date(), primary_key=True, index=True),
        sa.Column("model", sa.Text(), primary_key=True),
        sa.Column("runs", sa.BigInteger(), nullable=False),
        sa.Column("priced_runs", sa.BigInteger(), nullable=False),
        sa.Column("input_tokens", sa.BigInteger(), nullable=False),
        sa.Column("output_tokens", sa.BigInteger(), nullable=False),
        sa.Column("nanodollars", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "stored_answer",
        _prompt_id(),
        sa.Column("version", sa.Integer(), primary_key=True),
        sa.Column("model", sa.Text(), primary_key=True),
        sa.Column("arguments_digest", sa.Text(), primary_key=True),
        sa.Column("request_digest", sa.Text(), nullable=False),
        sa.Column("answer", sa.JSON(), nullable=False),
        sa.Column("verdicts", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "auto_run",
        _prompt_id(),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
    )
