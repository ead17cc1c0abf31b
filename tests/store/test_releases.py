"""A database from any release opens whole. Each file in releases/ has a row in every table."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from promptshelf.catalog import identity
from promptshelf.catalog.mirror import Mirror
from promptshelf.catalog.view import CatalogView
from promptshelf.curation import examples
from promptshelf.discovery import browse
from promptshelf.servers.added import AddedServers
from promptshelf.store.migrate import open_database
from promptshelf.store.transfer import transfer
from promptshelf.store.vault import Vault
from promptshelf.usage import reports
from promptshelf.versions import history

RELEASES = Path(__file__).with_name("releases")


@pytest.fixture(params=sorted(RELEASES.glob("*.db")), ids=lambda path: path.stem)
def released(request, tmp_path):
    return shutil.copy(request.param, tmp_path / "released.db")


def contents(path):
    with closing(sqlite3.connect(path)) as stored:
        stored.row_factory = sqlite3.Row
        listed = stored.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        tables = {table["name"] for table in listed} - {"alembic_version"}
        return {name: [*map(dict, stored.execute(f"SELECT * FROM {name}"))] for name in tables}


def test_no_row_and_no_value_is_lost(released):
    before = contents(released)

    open_database(f"sqlite:///{released}").close()

    after = contents(released)
    for table, rows in before.items():
        assert len(after[table]) == len(rows) > 0, table
        assert all(any(row.items() <= kept.items() for kept in after[table]) for row in rows), table


def test_a_listing_would_find_its_rows_again(released):
    open_database(f"sqlite:///{released}").close()

    stored = contents(released)
    for server in stored["server"]:
        assert identity.server_id(server["name"]) == server["id"]
    for prompt in stored["prompt"]:
        assert identity.prompt_id(prompt["server_id"], prompt["name"]) == prompt["id"]


def test_it_still_means_the_same(released, database):
    transfer(f"sqlite:///{released}", database)

    with closing(open_database(database)) as db:
        mirror = Mirror(db)
        for server_id in mirror.outdated():
            mirror.catch_up(server_id)
        catalog = CatalogView(db, mirror, "local", admits=lambda groups: groups == ["eng"])
        filters = browse.Filters(q="read", tag="quality", starred=True, collection="on-call")
        _, [entry] = browse.find(catalog, filters, limit=10, offset=0)

        assert entry.gateway_name == "team_review"
        versions = history.versions(catalog, entry, history.Version, limit=10)
        assert [(each.text, each.breaking, each.note) for each in versions] == [
            ("Read {{diff}} \0 é", True, "Takes a diff now."),
            ("Check {{code}}", False, ""),
        ]
        assert [each.arguments for each in examples.of_prompt(catalog, entry)] == [
            {"diff": "- a\n+ b"}
        ]
        assert reports.of_prompt(catalog, entry, days=1).totals.uses == 2
        added = AddedServers(db, Vault(lambda: "for tests")).get("team")
        assert added.headers == {"X-Key": "not a real secret"}
