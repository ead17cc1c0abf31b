"""Opens a database, bringing its schema up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select

from promptshelf.errors import Unavailable
from promptshelf.store.database import Database

_MIGRATION_LOCK = 0x70726F6D7074  # any number, so long as every replica uses it


def open_database(url: str, *, must_exist: bool = False) -> Database:
    db = Database(url)
    absent = Unavailable(f"There is no Promptshelf database at {db.url.database}.")
    if db.is_sqlite and not (file := Path(db.url.database or "")).exists():
        if must_exist:
            raise absent
        file.parent.mkdir(parents=True, exist_ok=True)
    config = alembic_config()
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    with db.write() as session:
        if not db.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        connection = config.attributes["connection"] = session.connection()
        current = MigrationContext.configure(connection).get_current_revision()
        if current is None and must_exist:
            raise absent
        if current is not None and current not in known:
            raise Unavailable(
                f"This database was written by a newer release (schema {current}); "
                "upgrade Promptshelf to open it."
            )
        command.upgrade(config, "head")
    return db


def alembic_config() -> Config:
    config = Config()
    location = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", location.replace("%", "%%"))
    return config
