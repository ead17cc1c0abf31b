"""Answers `prompts/list` from the catalog."""

from contextlib import suppress

from anyio.to_thread import run_sync
from mcp_types import ListPromptsResult, PaginatedRequestParams

from promptshelf.catalog import identity
from promptshelf.descriptor import Descriptor
from promptshelf.discovery.scope import ListedEntry, Scope
from promptshelf.errors import Invalid, Unavailable
from promptshelf.gateway.deprecation import description_of
from promptshelf.gateway.message_context import Context, Exchange, client_name, exchange_of
from promptshelf.jsontypes import Json
from promptshelf.sdk.outgoing_results import send_verbatim

PAGE_SIZE = 1000
VIA_KEY = "promptshelf/via"  # the catalogs that a prompt has passed through


async def list_prompts(
    context: Context, params: PaginatedRequestParams | None
) -> ListPromptsResult:
    exchange = exchange_of(context)
    after = read_cursor(exchange.scoped.scope, params.cursor if params else None)
    prompts, cursor = await run_sync(_page, exchange, after)
    await run_sync(_note_contact, exchange, client_name(context))
    send_verbatim(prompts=prompts)
    return ListPromptsResult(prompts=[], next_cursor=cursor)


def has_come_back(exchange: Exchange, descriptor: Descriptor) -> bool:
    """Whether this prompt came from us. Two catalogs that list each other would loop on it."""
    return _catalog_id(exchange) in _via(descriptor)


def via_meta(exchange: Exchange, descriptor: Descriptor) -> Json:
    return {VIA_KEY: [*_via(descriptor), _catalog_id(exchange)]}


def _note_contact(exchange: Exchange, client: str) -> None:
    auth, ctx = exchange.ctx.core.auth, exchange.ctx
    with suppress(Unavailable):  # the list matters more
        auth.contacts.note(auth.contact_key(ctx.caller, ctx.request), client)


def _page(exchange: Exchange, after: str) -> tuple[list[Json], str | None]:
    rows = exchange.scoped.page(after, PAGE_SIZE + 1)
    prompts = [
        _as_listed(exchange, row)
        for row in rows[:PAGE_SIZE]
        if not has_come_back(exchange, row.descriptor)
    ]
    has_more = len(rows) > PAGE_SIZE
    return prompts, cursor_after(
        exchange.scoped.scope, rows[PAGE_SIZE - 1].gateway_name
    ) if has_more else None


def _as_listed(exchange: Exchange, row: ListedEntry) -> Json:
    descriptor = row.descriptor
    notice = {"description": description_of(exchange.scoped, row)} if row.deprecated else {}
    return (
        descriptor.json
        | notice
        | {
            "name": exchange.scoped.name_of(row),
            "title": descriptor.display_title,
            "_meta": descriptor.meta | via_meta(exchange, descriptor),
        }
    )


def _via(descriptor: Descriptor) -> list[object]:
    via = descriptor.meta.get(VIA_KEY)
    return via if isinstance(via, list) else []


def _catalog_id(exchange: Exchange) -> str:
    return exchange.ctx.core.gateway_version.rpartition("+")[2]


def cursor_after(scope: Scope, last_name: str) -> str:
    return f"{last_name}.{identity.digest(scope.path, last_name)[:8]}"


def read_cursor(scope: Scope, cursor: str | None) -> str:
    if not cursor:
        return ""
    last_name = cursor.rpartition(".")[0]
    if cursor != cursor_after(scope, last_name):
        raise Invalid("This cursor did not come from this list; start again without one.")
    return last_name
