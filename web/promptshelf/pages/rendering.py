"""Turns a template and its context into a response."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from promptshelf import ASSETS
from promptshelf.failures import Failure
from promptshelf.pages import charts, formatting
from promptshelf.playground.clients import CLIENTS, DEFAULT_CLIENT, Client
from promptshelf.visit import Visit

PageNumber = Annotated[int, Query(ge=1, le=10**6)]

templates = Environment(
    loader=FileSystemLoader(ASSETS / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= formatting.FILTERS
templates.globals |= {"icon": formatting.icon, "charts": charts, "clients": CLIENTS}


def render(visit: Visit, template: str, **context: Any) -> Response:
    return render_for(visit.request, template, **context)


def render_for(request: Request, template: str, **context: Any) -> Response:
    """For pages that are also shown to someone who has not been identified."""
    visit = getattr(request.state, "visit", None)
    html = templates.get_template(template).render(context, request=request, visit=visit)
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


def failure_page(request: Request, failure: Failure) -> Response:
    is_fragment = wants_fragment(request)
    template = "failure/_toast.html" if is_fragment else "failure/page.html"
    heading = HTTPStatus(failure.status).phrase.capitalize()
    response = render_for(request, template, failure=failure, heading=heading)
    response.status_code = failure.status
    response.headers.update(failure.headers)
    if is_fragment:
        response.headers.update({"HX-Retarget": "#toast", "HX-Reswap": "innerHTML"})
    return response
