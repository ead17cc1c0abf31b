"""Turns a template and its context into a response."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Form, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import BeforeValidator

from promptshelf import ASSETS
from promptshelf.access.caller import Role
from promptshelf.clients import CLIENTS, DEFAULT_CLIENT
from promptshelf.clients.client import Client
from promptshelf.pages import charts, formatting
from promptshelf.serving.context import RequestContext
from promptshelf.serving.core import core_of
from promptshelf.serving.error_responses import ErrorResponse

Text = Annotated[str, Form()]
PageNumber = Annotated[int, Query(ge=1, le=10**6), BeforeValidator(lambda given: given or 1)]

templates = Environment(
    loader=FileSystemLoader(ASSETS / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= formatting.FILTERS
templates.globals |= {"icon": formatting.icon, "charts": charts, "clients": CLIENTS, "roles": Role}


def render(ctx: RequestContext, template: str, **context: Any) -> Response:
    return render_for(ctx.request, template, **context)


def render_for(request: Request, template: str, **context: Any) -> Response:
    """For pages that are also shown to someone who has not been identified."""
    ctx = getattr(request.state, "ctx", None)
    common = {"request": request, "ctx": ctx, "way_back": way_back}
    html = templates.get_template(template).render(context | common)
    return HTMLResponse(html, headers={"Vary": "HX-Request-Type"})


def redirect(url: str) -> Response:
    return RedirectResponse(url, HTTPStatus.SEE_OTHER)


def wants_fragment(request: Request) -> bool:
    return request.headers.get("HX-Request-Type") == "partial"


def chosen_client(request: Request) -> Client:
    key = request.query_params.get("client") or request.cookies.get("client", "")
    return CLIENTS.get(key, DEFAULT_CLIENT)


def prefers_gateway(request: Request) -> bool:
    return request.cookies.get("via") == "gateway"


def way_back(request: Request) -> str:
    """Where to go after signing in: this page, or the one that this form was on."""
    address = str(request.url) if request.method == "GET" else request.headers.get("referer", "")
    return "/" + "".join(address.split("/", 3)[3:])


def sign_in_page(request: Request, destination: str, problem: str = "") -> Response:
    has_provider = core_of(request).auth.provider is not None
    context = {"destination": destination, "problem": problem, "has_provider": has_provider}
    return render_for(request, "account/sign_in.html", **context)


def error_page(request: Request, failure: ErrorResponse) -> Response:
    if wants_fragment(request):
        response = render_for(request, "errors/_toast.html", failure=failure)
        response.headers.update({"HX-Retarget": "#toast", "HX-Reswap": "innerHTML"})
    elif failure.status == HTTPStatus.UNAUTHORIZED:
        # At the address that was asked for, so that its fragment stays.
        response = sign_in_page(request, way_back(request))
    else:
        heading = HTTPStatus(failure.status).phrase.capitalize()
        response = render_for(request, "errors/page.html", failure=failure, heading=heading)
    return failure.applied_to(response)
