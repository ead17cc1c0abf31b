"""A prompt's first tab: its form, its commands and its preview."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from anyio.to_thread import run_sync
from fastapi import APIRouter, Form, Response

from promptshelf.catalog import browse, collections, curation
from promptshelf.catalog.entry import Entry
from promptshelf.catalog.usage_counter import Event
from promptshelf.clients import CLIENTS, commands_for
from promptshelf.clients.config_snippet import Address
from promptshelf.clients.slash_command import GATEWAY_SERVER_NAME, Target
from promptshelf.errors import Invalid, Refusal
from promptshelf.failures import explain
from promptshelf.pages.argument_form import ArgumentForm, Submitted, field_name
from promptshelf.pages.preview import Preview
from promptshelf.pages.prompt import render_tab
from promptshelf.pages.rendering import chosen_client, prefers_gateway, render, wants_fragment
from promptshelf.playground import questions
from promptshelf.playground.playground import Call, Question
from promptshelf.upstream.errors import UpstreamError
from promptshelf.visit import Viewer, Visit

router = APIRouter(prefix="/prompts/{id}")

Context = dict[str, Any]


@router.get("")
def playground_page(visit: Viewer, id: str, example: str = "") -> Response:
    entry = visit.shelf.entry(id)
    values = curation.example(visit.shelf, entry, example).arguments if example else {}
    visit.core.catalog.usage.count(entry, Event.VIEW)
    return _whole_page(visit, entry, values, outcome={})


@router.post("")
async def preview(visit: Viewer, id: str, form: Submitted) -> Response:
    entry = await visit.entry(id)
    values = form.arguments(entry)
    # A page that has counted one preview marks its live ones as repeats.
    call = Call(values, counts_as=None if form.text("repeat") else Event.PREVIEW)
    try:
        outcome = await _render(visit, entry, call, form)
    except (Refusal, UpstreamError) as error:
        outcome = {"failure": explain(error)}
    show = _fragment if wants_fragment(visit.request) else _whole_page
    response = await run_sync(partial(show, visit, entry, values, outcome))
    return outcome["failure"].applied_to(response) if "failure" in outcome else response


@router.post("/commands")
def update_commands(visit: Viewer, id: str, form: Submitted) -> Response:
    entry = visit.shelf.entry(id)
    message_count = 2 if form.text("several-messages") else 0
    commands = _commands(entry, form.arguments(entry), message_count)
    return render(visit, "playground/_command_update.html", entry=entry, commands=commands)


@router.post("/copies", status_code=204)
async def count_copy(visit: Viewer, id: str, client: Annotated[str, Form()]) -> None:
    known = client if client in CLIENTS else "text"
    visit.core.catalog.usage.count(await visit.entry(id), Event.COPY, known)


async def _render(visit: Visit, entry: Entry, call: Call, form: ArgumentForm) -> Context:
    if state := form.text("state"):
        call = replace(call, state=state)
        asked = visit.core.playground.open_question(visit.caller.person, entry, call)
        requests = questions.read_requests(asked.requests)
        try:
            call = replace(
                call, responses=questions.respond(requests, form.text("action"), form.all)
            )
        except Invalid as error:
            return _asking(asked) | {"failure": explain(error), "answers": form}
    reply = await visit.render(entry, call)
    if isinstance(reply, Question):
        return _asking(reply)
    return {"preview": Preview(reply, call.arguments)}


def _asking(question: Question) -> Context:
    return {"state": question.state, "requests": questions.read_requests(question.requests)}


def _fragment(visit: Visit, entry: Entry, values: dict[str, str], outcome: Context) -> Response:
    context = {"entry": entry, "values": values, "field_name": field_name}
    return render(visit, "playground/_preview.html", **context, **outcome)


def _whole_page(visit: Visit, entry: Entry, values: dict[str, str], outcome: Context) -> Response:
    shelf = visit.shelf
    message_count = len(outcome["preview"].messages) if "preview" in outcome else 0
    return render_tab(
        visit,
        entry,
        "playground/page.html",
        values=values,
        field_name=field_name,
        commands=_commands(entry, values, message_count),
        addresses=_addresses(visit, entry),
        client=chosen_client(visit.request),
        via_gateway=prefers_gateway(visit.request),
        examples=curation.examples(shelf, entry),
        relatives=browse.relatives(shelf, entry),
        collections=collections.listed(shelf),
        member_of=collections.slugs_holding(shelf, entry),
        **outcome,
    )


def _commands(entry: Entry, values: dict[str, str], message_count: int) -> Context:
    target = partial(Target.of, entry, values, message_count)
    return {"direct": commands_for(target()), "gateway": commands_for(target(via_gateway=True))}


def _addresses(visit: Visit, entry: Entry) -> dict[str, Address]:
    server, needs_token = entry.server, not visit.core.gate.is_local
    gateway = Address.at_gateway(GATEWAY_SERVER_NAME, f"{visit.base_url}/mcp", needs_token)
    if server.setup["transport"] != "folder":
        return {"direct": Address.of(server), "gateway": gateway}
    own_url = f"{visit.base_url}/mcp/servers/{server.id}"
    return {"direct": Address.at_gateway(server.name, own_url, needs_token), "gateway": gateway}
