"""Who has access: a person's own tokens and editors and, for admins, everyone's."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Response

from promptshelf.access import people, tokens
from promptshelf.access.caller import Role
from promptshelf.access.editors import grants
from promptshelf.pages.templating import Text, redirect, render
from promptshelf.serving.context import Admin, RequestContext, Viewer
from promptshelf.settings import MAX_TOKEN_DAYS

router = APIRouter()

ChosenRole = Annotated[Role, Form()]


@router.get("/account")
def account_page(ctx: Viewer) -> Response:
    return _own_tokens(ctx)


@router.post("/account/tokens")
def create_own_token(
    ctx: Viewer, name: Text = "", role: ChosenRole = Role.VIEWER, once: Text = ""
) -> Response:
    lasts = timedelta(ctx.core.settings.token_days)
    secret = tokens.create_own_token(ctx.core.db, ctx.caller, name, role, lasts, once)
    return _own_tokens(ctx, secret)


@router.post("/account/tokens/{token_id}/revoke")
def revoke_own_token(ctx: Viewer, token_id: str) -> Response:
    tokens.revoke(ctx.core.db, token_id, ctx.caller)
    return redirect("/account")


@router.get("/tokens")
def tokens_page(ctx: Admin) -> Response:
    return _all_tokens(ctx)


@router.post("/tokens")
def create_token(
    ctx: Admin,
    name: Text = "",
    role: ChosenRole = Role.VIEWER,
    groups: Text = "",
    days: Annotated[int | None, Form(ge=1, le=MAX_TOKEN_DAYS)] = None,
    once: Text = "",
) -> Response:
    lasts = timedelta(days) if days else None
    secret = tokens.create_token(ctx.core.db, name, role, [groups], lasts, once)
    return _all_tokens(ctx, secret)


@router.post("/tokens/{token_id}/revoke")
def revoke_token(ctx: Admin, token_id: str) -> Response:
    tokens.revoke(ctx.core.db, token_id)
    return redirect("/tokens")


@router.get("/people")
def people_page(ctx: Admin) -> Response:
    return render(ctx, "account/people.html", people=people.with_their_access(ctx.core.db))


@router.post("/people/end")
def end_access(ctx: Admin, person: Text = "") -> Response:
    people.end_access(ctx.core.db, person)
    return redirect("/people")


def _own_tokens(ctx: RequestContext, secret: str = "") -> Response:
    db, caller = ctx.core.db, ctx.caller
    return render(
        ctx,
        "account/page.html",
        tokens=tokens.own_tokens(db, caller),
        editors=grants.of_person(db, caller.person),
        person=people.find(db, caller.person),
        secret=secret,
    )


def _all_tokens(ctx: RequestContext, secret: str = "") -> Response:
    everyones = tokens.api_tokens(ctx.core.db)
    context = {"tokens": everyones, "secret": secret, "max_days": MAX_TOKEN_DAYS}
    return render(ctx, "account/tokens.html", **context)
