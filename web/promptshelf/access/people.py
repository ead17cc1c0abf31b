"""The people who sign in through the provider. Everything here blocks on the database."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete
from sqlmodel import col, or_, select

from promptshelf.store.columns import now
from promptshelf.store.database import Database
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import PersonRow, TokenRow


@dataclass(frozen=True)
class Person:
    """PersonRow explains the fields."""

    id: str
    name: str
    role: str
    groups: list[str]
    role_values: list[str]
    are_groups_left_out: bool
    signed_in_at: datetime


def record(db: Database, person: Person) -> None:
    upsert = db.insert(PersonRow).values(vars(person))
    with db.write() as session:
        session.exec(upsert.on_conflict_do_update(index_elements=["id"], set_=vars(person)))


def find(db: Database, id: str) -> Person | None:
    with db.read() as session:
        return next(iter(read_as(session, Person, select(PersonRow).filter_by(id=id))), None)


def with_their_access(db: Database) -> list[tuple[Person, Counter[str]]]:
    """By name, each with a count of live sign-ins, tokens and editors, by kind."""
    is_live = or_(col(TokenRow.expires_at).is_(None), col(TokenRow.expires_at) > now())
    with db.read() as session:
        people = {each.id: each for each in read_as(session, Person, select(PersonRow))}
        live = session.exec(
            select(TokenRow).where(is_live, ~col(TokenRow.person).startswith("token:"))
        ).all()
    counts: dict[str, Counter[str]] = {}
    for token in live:
        # Someone who last signed in under a release without this table is known by their tokens.
        name = token.name.partition(" / ")[0]
        people.setdefault(
            token.person,
            Person(token.person, name, token.role, token.groups, [], False, token.created_at),
        )
        counts.setdefault(token.person, Counter())[token.kind] += 1
    by_name = sorted(people.values(), key=lambda each: each.name.casefold())
    return [(each, counts.get(each.id, Counter())) for each in by_name]


def end_access(db: Database, id: str) -> None:
    """Deletes twice, as the first pass misses a token that is being made at that moment."""
    for _ in range(2):
        with db.write() as session:
            session.exec(delete(TokenRow).filter_by(person=id))
