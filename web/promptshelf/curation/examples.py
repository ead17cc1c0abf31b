"""Saved values for a prompt's form, shared by the team."""

import secrets
from dataclasses import dataclass

from sqlalchemy import delete
from sqlmodel import col, select

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.view import CatalogView
from promptshelf.curation.names import checked_name
from promptshelf.errors import Conflict, NotFound
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import ExampleRow


@dataclass(frozen=True)
class Example:
    id: str
    name: str
    arguments: dict[str, str]


def of_prompt(catalog: CatalogView, entry: Entry) -> list[Example]:
    query = select(ExampleRow).filter_by(prompt_id=entry.id).order_by(col(ExampleRow.created_at))
    with catalog.read() as session:
        return read_as(session, Example, query)


def find(catalog: CatalogView, entry: Entry, example_id: str) -> Example:
    query = select(ExampleRow).filter_by(prompt_id=entry.id, id=example_id)
    with catalog.read() as session:
        if found := read_as(session, Example, query):
            return found[0]
    raise NotFound("That example is not here; someone may have deleted it.")


def save(catalog: CatalogView, entry: Entry, name: str, arguments: dict[str, str]) -> str:
    name = checked_name(name, "An example")
    with catalog.write() as session:
        if session.exec(select(ExampleRow.id).filter_by(prompt_id=entry.id, name=name)).first():
            raise Conflict(f"There is already an example called {name}; choose another name.")
        id = secrets.token_hex(8)
        session.add(ExampleRow(id=id, prompt_id=entry.id, name=name, arguments=arguments))
    return id


def remove(catalog: CatalogView, entry: Entry, example_id: str) -> None:
    with catalog.write() as session:
        session.exec(delete(ExampleRow).filter_by(prompt_id=entry.id, id=example_id))
