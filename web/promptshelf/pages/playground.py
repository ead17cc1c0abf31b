"""A prompt's first tab: its form, its commands and its preview."""

from dataclasses import replace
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
from promptshelf.errors import Invalid, Refusal
from promptshelf.pages.argument_form import ArgumentForm, Submitted, field_name
from promptshelf.pages.preview import Preview
from promptshelf.pages.prompt import render_tab
from promptshelf.pages.prompt_text import text_for_reading
from promptshelf.pages.templating import chosen_client, prefers_gateway, render, wants_fragment
from promptshelf.playground import question_form
from promptshelf.playground.renderer import Call, Question
from promptshelf.serving.context import RequestContext, Viewer
from promptshelf.serving.error_responses import error_response
from promptshelf.upstream.errors import UpstreamError
from promptshelf.usage.counter import Event

router = APIRouter(prefix="/prompts/{id}")

Context = dict[str, Any]


@router.get("")
def playground_page(ctx: Viewer, id: str, example: str = "") -> Response:
    entry = ctx.catalog.entry(id)
    values = examples.find(ctx.catalog, entry, example).arguments if example else {}
    ctx.core.usage.count(entry, Event.VIEW)
    return _whole_page(ctx, entry, values, outcome={})


@router.post("")
async def preview(ctx: Viewer, id: str, form: Submitted) -> Response:
    entry = await ctx.entry(id)
    values = form.arguments(entry)
    # A page that has counted one preview marks its live ones as repeats.
    call = Call(values, counts_as=None if form.text("repeat") else Event.PREVIEW)
    try:
        outcome = await _render(ctx, entry, call, form)
    except (Refusal, UpstreamError) as error:
        outcome = {"failure": error_response(error)}
    show = _fragment if wants_fragment(ctx.request) else _whole_page
    response = await run_sync(partial(show, ctx, entry, values, outcome))
    return outcome["failure"].applied_to(response) if "failure" in outcome else response


@router.post("/commands")
def update_commands(ctx: Viewer, id: str, form: Submitted) -> Response:
    entry = ctx.catalog.entry(id)
    message_count = 2 if form.text("several-messages") else 0
    commands = _commands(entry, form.arguments(entry), message_count)
    return render(ctx, "playground/_command_update.html", entry=entry, commands=commands)


@router.post("/copies", status_code=204)
async def count_copy(ctx: Viewer, id: str, client: Annotated[str, Form()]) -> None:
    known = client if client in CLIENTS else "text"
    ctx.core.usage.count(await ctx.entry(id), Event.COPY, known)


async def _render(ctx: RequestContext, entry: Entry, call: Call, form: ArgumentForm) -> Context:
    if state := form.text("state"):
        call = replace(call, state=state)
        asked = ctx.core.renderer.open_question(ctx.caller.person, entry, call)
        requests = question_form.read_requests(asked.requests)
        try:
            call = replace(
                call, responses=question_form.respond(requests, form.text("action"), form.all)
            )
        except Invalid as error:
            return _asking(asked) | {"failure": error_response(error), "answers": form}
    reply = await ctx.render(entry, call)
    if isinstance(reply, Question):
        return _asking(reply)
    return {"preview": Preview(reply, call.arguments)}


def _asking(question: Question) -> Context:
    return {"state": question.state, "requests": question_form.read_requests(question.requests)}


def _fragment(
    ctx: RequestContext, entry: Entry, values: dict[str, str], outcome: Context
) -> Response:
    context = {"entry": entry, "values": values, "field_name": field_name}
    return render(ctx, "playground/_preview.html", **context, **outcome)


def _whole_page(
    ctx: RequestContext, entry: Entry, values: dict[str, str], outcome: Context
) -> Response:
    catalog = ctx.catalog
    message_count = len(outcome["preview"].messages) if "preview" in outcome else 0
    return render_tab(
        ctx,
        entry,
        "playground/page.html",
        values=values,
        field_name=field_name,
        commands=_commands(entry, values, message_count),
        addresses=_addresses(ctx, entry),
        client=chosen_client(ctx.request),
        via_gateway=prefers_gateway(ctx.request),
        examples=examples.of_prompt(catalog, entry),
        own_text=text_for_reading(catalog, entry),
        similar=similar_to(catalog, entry),
        collections=collections.listed(catalog),
        member_of=collections.slugs_holding(catalog, entry),
        **outcome,
    )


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
