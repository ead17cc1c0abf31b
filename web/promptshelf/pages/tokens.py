"""API tokens: a person's own, and for admins, everyone's."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Response

from promptshelf.access import tokens
from promptshelf.access.caller import Role
from promptshelf.pages.rendering import Text, redirect, render, wants_fragment
from promptshelf.settings import MAX_TOKEN_DAYS
from promptshelf.visit import Admin, Viewer, Visit

router = APIRouter()

ChosenRole = Annotated[Role, Form()]


@router.get("/account")
def account_page(visit: Viewer) -> Response:
    return _own_tokens(visit)


@router.post("/account/tokens")
def create_own_token(visit: Viewer, name: Text = "", role: ChosenRole = Role.VIEWER) -> Response:
    lasts = timedelta(visit.core.settings.token_days)
    secret = tokens.create_own_token(visit.shelf.db, visit.caller, name, role, lasts)
    if wants_fragment(visit.request):
        return _unstored(render(visit, "account/_secret.html", secret=secret))
    return _unstored(_own_tokens(visit, secret))


@router.post("/account/tokens/{token_id}/revoke")
def revoke_own_token(visit: Viewer, token_id: str) -> Response:
    tokens.revoke(visit.shelf.db, token_id, visit.caller.person)
    return redirect("/account")


@router.get("/tokens")
def tokens_page(visit: Admin) -> Response:
    return _all_tokens(visit)


@router.post("/tokens")
def create_token(
    visit: Admin,
    name: Text = "",
    role: ChosenRole = Role.VIEWER,
    groups: Text = "",
    days: Annotated[int | None, Form(ge=1, le=MAX_TOKEN_DAYS)] = None,
) -> Response:
    lasts = timedelta(days) if days else None
    secret = tokens.create_token(visit.shelf.db, name, role, groups.split(","), lasts)
    return _unstored(_all_tokens(visit, secret))


@router.post("/tokens/{token_id}/revoke")
def revoke_token(visit: Admin, token_id: str) -> Response:
    tokens.revoke(visit.shelf.db, token_id)
    return redirect("/tokens")


def _own_tokens(visit: Visit, secret: str = "") -> Response:
    own = tokens.api_tokens(visit.shelf.db, visit.caller.person)
    return render(visit, "account/page.html", tokens=own, secret=secret)


def _all_tokens(visit: Visit, secret: str = "") -> Response:
    everyones = tokens.api_tokens(visit.shelf.db)
    context = {"tokens": everyones, "secret": secret, "max_days": MAX_TOKEN_DAYS}
    return render(visit, "account/tokens.html", **context)


def _unstored(response: Response) -> Response:
    response.headers["Cache-Control"] = "no-store"
    return response
