"""The form on which an admin adds, tests and edits a server."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from promptshelf.catalog import server_editing
from promptshelf.catalog.server_draft import Draft
from promptshelf.errors import Invalid, Refusal
from promptshelf.pages.rendering import redirect, render
from promptshelf.sources.spec import OAuthClient
from promptshelf.store.tables import Server
from promptshelf.upstream.errors import NeedsAuth, UpstreamError
from promptshelf.visit import Admin, Visit

router = APIRouter()


class Typed(BaseModel):
    name: str = ""
    url: str = ""
    headers: str = ""
    groups: str = ""
    client_id: str = ""
    client_secret: str = ""
    scope: str = ""
    grant: Literal["authorization_code", "client_credentials"] = "authorization_code"
    action: Literal["save", "test"] = "save"

    @classmethod
    def of(cls, draft: Draft) -> "Typed":
        client = vars(draft.oauth) if draft.oauth else {}
        return cls(
            url=draft.url,
            headers="\n".join(f"{name}: {value}" for name, value in draft.headers.items()),
            groups="\n".join(draft.groups),
            **{key: value for key, value in client.items() if value},
        )

    @property
    def has_client(self) -> bool:
        written = self.client_id + self.client_secret + self.scope
        return bool(written.strip()) or self.grant == "client_credentials"

    def draft(self, server: Server | None) -> Draft:
        client = OAuthClient(self.client_id, self.client_secret, self.scope, self.grant)
        return Draft(
            server.name if server else self.name,
            self.url,
            _read_headers(self.headers),
            tuple(line for line in self.groups.splitlines() if line.strip()),
            client if self.has_client else None,
        )


@router.get("/new")
def new_server_page(visit: Admin) -> Response:
    return _form(visit, None, Typed())


@router.post("/new")
async def add_server(visit: Admin, typed: Annotated[Typed, Form()]) -> Response:
    return await _submit(visit, None, typed)


@router.get("/{id}/edit")
async def edit_server_page(visit: Admin, id: str) -> Response:
    server = visit.shelf.server(id)
    draft = await server_editing.masked_draft(visit.core.catalog, server)
    return _form(visit, server, Typed.of(draft))


@router.post("/{id}/edit")
async def edit_server(visit: Admin, id: str, typed: Annotated[Typed, Form()]) -> Response:
    return await _submit(visit, visit.shelf.server(id), typed)


@router.post("/{id}/remove")
async def remove_server(visit: Admin, id: str) -> Response:
    await server_editing.remove(visit.core.catalog, visit.shelf.server(id))
    return redirect("/servers")


async def _submit(visit: Visit, server: Server | None, typed: Typed) -> Response:
    catalog = visit.core.catalog
    try:
        draft = typed.draft(server)
        if typed.action == "test":
            timeout = visit.core.settings.timeout
            listing = await server_editing.try_out(catalog, server, draft, timeout)
            return _form(visit, server, typed, listing=listing)
        if server:
            await server_editing.edit(catalog, server, draft)
        else:
            await server_editing.add(catalog, draft)
    except NeedsAuth:
        return _form(visit, server, typed, needs_auth=True)
    except UpstreamError as error:
        return _form(visit, server, typed, problem=error)
    except Refusal as refusal:
        return _form(visit, server, typed, refusal.status, problem=refusal)
    return redirect("/servers")  # which follows it as it connects


def _form(
    visit: Visit, server: Server | None, typed: Typed, status: int = 200, **outcome: Any
) -> Response:
    response = render(visit, "servers/form.html", server=server, typed=typed, outcome=outcome)
    response.status_code = status
    response.headers["Cache-Control"] = "no-store"  # it may hold secrets that were just typed
    return response


def _read_headers(text: str) -> dict[str, str]:
    headers: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        name, colon, value = map(str.strip, line.partition(":"))
        if name in headers:
            raise Invalid(f"Line {number} of the headers repeats a name.")
        if colon:
            headers[name] = value
        elif name:
            raise Invalid(f"Line {number} of the headers must look like Name: value.")
    return headers
