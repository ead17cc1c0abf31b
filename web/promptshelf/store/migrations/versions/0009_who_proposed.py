"""The person behind a save or a proposal."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("edit", sa.Column("person", sa.Text(), nullable=False, server_default=""))
