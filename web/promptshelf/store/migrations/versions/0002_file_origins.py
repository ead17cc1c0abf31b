"""Where a file prompt comes from, its compiled text, and what a library's scan found."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("server", sa.Column("library", sa.JSON()))
    op.add_column("prompt", sa.Column("origin", sa.JSON()))
    op.add_column("prompt", sa.Column("problem", sa.Text()))
    op.add_column("version", sa.Column("template", sa.JSON()))
    op.add_column(
        "version", sa.Column("quiet", sa.Boolean(), nullable=False, server_default=sa.false())
    )
