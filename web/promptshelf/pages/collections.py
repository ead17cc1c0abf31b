"""The team's collections."""

from fastapi import APIRouter, Response

from promptshelf.curation import collections
from promptshelf.discovery.browse import Filters
from promptshelf.pages.catalog import show_catalog
from promptshelf.pages.templating import Text, redirect, render
from promptshelf.serving.context import Editor, Viewer

router = APIRouter(prefix="/collections")


@router.get("")
def collections_page(ctx: Viewer) -> Response:
    return render(ctx, "collections/page.html", collections=collections.listed(ctx.catalog))


@router.post("")
def create_collection(ctx: Editor, name: Text = "", description: Text = "") -> Response:
    return redirect(f"/collections/{collections.create(ctx.catalog, name, description).slug}")


@router.get("/{slug}")
def collection_page(ctx: Viewer, slug: str) -> Response:
    return show_catalog(ctx, Filters(collection=slug))


@router.post("/{slug}")
def edit_collection(ctx: Editor, slug: str, name: Text = "", description: Text = "") -> Response:
    collections.edit(ctx.catalog, slug, name, description)
    return redirect(f"/collections/{slug}")


@router.post("/{slug}/delete")
def delete_collection(ctx: Editor, slug: str) -> Response:
    collections.remove(ctx.catalog, slug)
    return redirect("/collections")
