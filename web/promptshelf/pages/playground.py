"""A prompt's first tab: its form, its commands and its preview."""

from functools import partial
from typing import Annotated, Any

from anyio.to_thread import run_sync
from fastapi import APIRouter, Form, Response

from promptshelf.catalog.entry import Entry
from promptshelf.clients import CLIENTS, commands_for
from promptshelf.clients.config_snippet import Address
from promptshelf.clients.slash_command import GATEWAY_SERVER_NAME, Target
from promptshelf.curation import collections, examples
from promptshelf.discovery.similar import similar_to
from promptshelf.pages.argument_form import ArgumentForm, Submitted, field_name, form_key
from promptshelf.pages.formatting import is_recent
from promptshelf.pages.preview_request import Outcome, outcome_of
from promptshelf.pages.prompt import render_tab
from promptshelf.pages.prompt_text import text_for_reading
from promptshelf.pages.templating import (
    chosen_client,
    is_redraw,
    prefers_gateway,
    render,
    wants_fragment,
)
from promptshelf.serving.context import RequestContext, Viewer
from promptshelf.usage.counter import Event
from promptshelf.versions import history
from promptshelf.versions.history import VersionSummary

router = APIRouter(prefix="/prompts/{id}")

Context = dict[str, Any]


@router.get("")
def playground_page(ctx: Viewer, id: str, example: str = "") -> Response:
    entry = ctx.catalog.entry(id)
    values = examples.find(ctx.catalog, entry, example).arguments if example else {}
    if not is_redraw(ctx.request):
        ctx.core.usage.count(entry, Event.VIEW)
    return _whole_page(ctx, entry, values, Outcome(), is_example=bool(example))


@router.post("")
async def preview(ctx: Viewer, id: str, form: Submitted) -> Response:
    entry = await ctx.entry(id)
    outcome = await outcome_of(ctx, entry, form)
    response = await run_sync(_show_outcome, ctx, entry, form, outcome)
    return outcome.failure.applied_to(response) if outcome.failure else response


@router.post("/commands")
def update_commands(ctx: Viewer, id: str, form: Submitted) -> Response:
    entry = ctx.catalog.entry(id)
    message_count = 2 if form.text("several-messages") else 0
    commands = _commands(entry, form.values(entry), message_count)
    return render(ctx, "playground/_command_update.html", commands=commands, **_sent(entry, form))


@router.post("/copies", status_code=204)
async def count_copy(ctx: Viewer, id: str, client: Annotated[str, Form()]) -> None:
    known = client if client in CLIENTS else "text"
    ctx.core.usage.count(await ctx.entry(id), Event.COPY, known)


def _sent(entry: Entry, form: ArgumentForm) -> Context:
    return {"entry": entry, "strays": form.strays(entry), "is_old_form": form.is_outdated(entry)}


def _show_outcome(
    ctx: RequestContext, entry: Entry, form: ArgumentForm, outcome: Outcome
) -> Response:
    values = form.values(entry)
    if not wants_fragment(ctx.request):
        return _whole_page(ctx, entry, values | form.strays(entry), outcome)
    # A question's own form holds no strays, so its answer must leave their notice alone.
    template = (
        "playground/_preview_update.html" if form.text("fields") else "playground/_preview.html"
    )
    context = {"values": values, "field_name": field_name, "outcome": outcome}
    return render(ctx, template, **context, **_sent(entry, form))


def _whole_page(
    ctx: RequestContext,
    entry: Entry,
    given: dict[str, str],
    outcome: Outcome,
    *,
    is_example: bool = False,
) -> Response:
    catalog, known = ctx.catalog, {argument.name for argument in entry.arguments}
    values = {name: value for name, value in given.items() if name in known}
    message_count = len(outcome.preview.messages) if outcome.preview else 0
    return render_tab(
        ctx,
        entry,
        "playground/page.html",
        values=values,
        strays={name: value for name, value in given.items() if name not in known and value},
        is_old_form=False,
        is_example=is_example,
        field_name=field_name,
        form_key=form_key,
        commands=_commands(entry, values, message_count),
        addresses=_addresses(ctx, entry),
        client=chosen_client(ctx.request),
        via_gateway=prefers_gateway(ctx.request),
        examples=examples.of_prompt(catalog, entry),
        own_text=text_for_reading(catalog, entry),
        similar=similar_to(catalog, entry),
        collections=collections.listed(catalog),
        member_of=collections.slugs_holding(catalog, entry),
        breaking_change=_fresh_breaking_change(ctx, entry),
        outcome=outcome,
    )


def _fresh_breaking_change(ctx: RequestContext, entry: Entry) -> VersionSummary | None:
    if entry.removed or not entry.broken_at or not is_recent(entry.broken_at):
        return None
    newest = history.versions(ctx.catalog, entry, VersionSummary, limit=100)
    breaking = (each for each in newest if each.breaking and each.change != "removed")
    return next((each for each in breaking if is_recent(each.created_at)), None)


def _commands(entry: Entry, values: dict[str, str], message_count: int) -> Context:
    target = partial(Target.of, entry, values, message_count)
    return {"direct": commands_for(target()), "gateway": commands_for(target(via_gateway=True))}


def _addresses(ctx: RequestContext, entry: Entry) -> dict[str, Address]:
    server, needs_token = entry.server, not ctx.core.auth.is_local
    gateway = Address.at_gateway(GATEWAY_SERVER_NAME, f"{ctx.base_url}/mcp", needs_token)
    if server.setup.transport != "folder":
        return {"direct": Address.of(server), "gateway": gateway}
    own_url = f"{ctx.base_url}/mcp/servers/{server.id}"
    return {"direct": Address.at_gateway(server.name, own_url, needs_token), "gateway": gateway}
