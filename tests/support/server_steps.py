"""What an admin does, and what the database then holds."""

import html
import re
from contextlib import closing

import httpx2
from sqlmodel import SQLModel

from promptshelf.store.database import Database


def add(app, name, url, **fields):
    return app.http.post("/api/v1/servers", json={"name": name, "url": url, **fields})


def edit(app, name, **fields):
    return app.http.patch(f"/api/v1/servers/{app.servers()[name]['id']}", json=fields)


def link(page, label):
    return html.unescape(re.search(rf'href="([^"]+)">{label}', page.text)[1])


def consent(app, name, answer="Allow"):
    """Presses Connect, answers the authorization server, and returns the path that leads back."""
    page = app.http.post(f"/servers/{app.servers()[name]['id']}/connect")
    assert page.status_code == 200, page.text
    question = httpx2.get(link(page, "Continue"), verify=False)
    return httpx2.URL(link(question, answer)).raw_path.decode()


def rows(database):
    with closing(Database(database)) as db, db.read() as session:
        return {
            table.name: session.execute(table.select().order_by(*table.primary_key)).all()
            for table in SQLModel.metadata.sorted_tables
        }


def everything_stored(database):
    return str([tuple(row) for table in rows(database).values() for row in table])
