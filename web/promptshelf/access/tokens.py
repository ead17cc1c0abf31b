"""API tokens, whose table browsers' and editors' sign-ins share. All of this blocks."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import bindparam, delete
from sqlmodel import Session, col, or_, select

from promptshelf.access.caller import Caller, Role
from promptshelf.curation.names import checked_name
from promptshelf.errors import Conflict, Forbidden, NotFound, Unidentified
from promptshelf.sources.spec import split_groups
from promptshelf.store.columns import now
from promptshelf.store.database import Database
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import TokenRow

MAX_OWN_TOKENS = 50
NOT_A_TOKEN = "This token is unknown, revoked or expired."


class Kind(StrEnum):
    API = "api"
    BROWSER = "browser"
    EDITOR = "editor"


@dataclass(frozen=True)
class Token:
    id: str
    name: str
    person: str
    role: str
    groups: list[str]
    created_at: datetime
    expires_at: datetime | None


_LIVE = select(TokenRow).where(
    TokenRow.kind == bindparam("kind"),
    or_(col(TokenRow.expires_at).is_(None), col(TokenRow.expires_at) > bindparam("now")),
)
_BY_DIGEST = _LIVE.where(TokenRow.digest == bindparam("digest"))


def create_token(
    db: Database,
    name: str,
    role: str,
    groups: Iterable[str] = (),
    lasts: timedelta | None = None,
    once: str = "",
) -> str:
    """A token that is an identity of its own. Returns its secret, which is not kept.

    `once` identifies a form, so that sending it again makes no second token.
    """
    name = checked_name(name, "A token")
    named_groups = frozenset(split_groups(groups))
    holder = Caller(f"token:{secrets.token_hex(8)}", name, Role(role), named_groups)
    return issue(db, Kind.API, holder, lasts, once)


def create_own_token(
    db: Database, owner: Caller, name: str, role: Role, lasts: timedelta, once: str = ""
) -> str:
    """A token that acts as its owner, with no more than the owner's rights."""
    if not owner.is_signed_in:
        raise Forbidden("Sign in to create a token of your own.")
    owner.require(role)
    if len(api_tokens(db, owner.person)) >= MAX_OWN_TOKENS:
        raise Conflict(f"You have reached the limit of {MAX_OWN_TOKENS} tokens; revoke one first.")
    name = f"{owner.name} / {checked_name(name, 'A token')}"
    return issue(db, Kind.API, replace(owner, name=name, role=role), lasts, once)


def holder_of(db: Database, kind: Kind, secret: str) -> Caller | None:
    params = {"kind": kind, "now": now(), "digest": digest_of(secret)}
    with db.read() as session:
        token = session.exec(_BY_DIGEST, params=params).first()
    if token is None:
        return None
    token_id = token.id if kind == Kind.API else token.parent_id
    role, groups = Role(token.role), frozenset(token.groups)
    return Caller(token.person, token.name, role, groups, is_signed_in=True, token_id=token_id)


def api_tokens(db: Database, person: str | None = None) -> list[Token]:
    """Everyone's or one person's, oldest first."""
    query = _LIVE if person is None else _LIVE.filter_by(person=person)
    with db.read() as session:
        query = query.order_by(col(TokenRow.created_at)).params(kind=Kind.API, now=now())
        return read_as(session, Token, query)


def own_tokens(db: Database, owner: Caller) -> list[Token]:
    """Without those that have more rights than the owner has at this moment."""
    return [each for each in api_tokens(db, owner.person) if owner.role.includes(Role(each.role))]


def revoke(db: Database, id_or_name: str, owner: Caller | None = None) -> Token:
    """Also ends the sign-ins and tokens that were made with it."""
    among = own_tokens(db, owner) if owner else api_tokens(db)
    found = [token for token in among if id_or_name in (token.id, token.name)]
    if not found:
        raise NotFound("There is no such token.")
    if len(found) > 1:
        ids = ", ".join(token.id for token in found)
        raise Conflict(f"Several tokens have that name; give one of their ids: {ids}.")
    generation: Sequence[str] = [found[0].id]
    with db.write() as session:
        while generation:
            session.exec(delete(TokenRow).where(col(TokenRow.id).in_(generation)))
            children = select(TokenRow.id).where(col(TokenRow.parent_id).in_(generation))
            generation = session.exec(children).all()
    return found[0]


def issue(db: Database, kind: Kind, holder: Caller, lasts: timedelta | None, once: str = "") -> str:
    secret = f"pshelf_{secrets.token_hex(32)}"
    token = TokenRow(
        id=digest_of(f"{once} {holder.name}")[:12] if once else secrets.token_hex(6),
        digest=digest_of(secret),
        kind=kind,
        name=holder.name,
        person=holder.person,
        role=holder.role,
        groups=sorted(holder.groups),
        parent_id=holder.token_id,
        expires_at=now() + lasts if lasts else None,
    )
    with db.write() as session:
        session.exec(delete(TokenRow).where(col(TokenRow.expires_at) < now()))
        if session.get(TokenRow, token.id):
            raise Conflict(
                f"The token {holder.name} was already created, and its secret is shown only once. "
                "If you did not copy it, revoke it and create another."
            )
        add(session, token)
    return secret


def add(session: Session, token: TokenRow) -> None:
    """A token that was made with another one does not outlast it."""
    if token.parent_id:
        # Locked, so that revoking the parent at this moment cannot miss its child.
        parent = session.get(TokenRow, token.parent_id, with_for_update=True)
        if parent is None:
            raise Unidentified(NOT_A_TOKEN)
        token.expires_at = min(filter(None, (token.expires_at, parent.expires_at)), default=None)
    session.add(token)
    session.flush()


def digest_of(secret: str) -> str:
    # A secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
