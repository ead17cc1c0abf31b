"""Who made each version, labels, and edits from the browser."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for name in ("source", "author", "message", "commit"):
        op.add_column("version", sa.Column(name, sa.Text()))
    op.add_column(
        "collection", sa.Column("revision", sa.Integer(), nullable=False, server_default="0")
    )
    op.add_column("version", sa.Column("files", sa.JSON()))
    op.create_table(
        "label",
        sa.Column("prompt_id", sa.Text(), sa.ForeignKey("prompt.id"), primary_key=True),
        sa.Column("label", sa.Text(), primary_key=True, index=True),
        sa.Column("version", sa.Integer(), nullable=False),
    )
    op.create_table(
        "label_move",
        sa.Column("prompt_id", sa.Text(), sa.ForeignKey("prompt.id"), primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), primary_key=True),
        sa.Column("label", sa.Text(), primary_key=True),
        sa.Column("before", sa.Integer()),
        sa.Column("after", sa.Integer()),
        sa.Column("moved_by", sa.Text(), nullable=False),
    )
    op.create_table(
        "edit",
        sa.Column("server_id", sa.Text(), sa.ForeignKey("server.id"), primary_key=True),
        sa.Column("path", sa.Text(), primary_key=True),
        sa.Column("branch", sa.Text(), primary_key=True),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("commit", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
