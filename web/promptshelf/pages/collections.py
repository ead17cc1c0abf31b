"""The team's collections."""

from fastapi import APIRouter, Response

from promptshelf.catalog import collections
from promptshelf.catalog.browse import Filters
from promptshelf.pages.catalog import show_catalog
from promptshelf.pages.rendering import Text, redirect, render
from promptshelf.visit import Editor, Viewer

router = APIRouter(prefix="/collections")


@router.get("")
def collections_page(visit: Viewer) -> Response:
    return render(visit, "collections/page.html", collections=collections.listed(visit.shelf))


@router.post("")
def create_collection(visit: Editor, name: Text = "", description: Text = "") -> Response:
    return redirect(f"/collections/{collections.create(visit.shelf, name, description).slug}")


@router.get("/{slug}")
def collection_page(visit: Viewer, slug: str) -> Response:
    return show_catalog(visit, Filters(collection=slug))


@router.post("/{slug}")
def edit_collection(visit: Editor, slug: str, name: Text = "", description: Text = "") -> Response:
    collections.edit(visit.shelf, slug, name, description)
    return redirect(f"/collections/{slug}")


@router.post("/{slug}/delete")
def delete_collection(visit: Editor, slug: str) -> Response:
    collections.remove(visit.shelf, slug)
    return redirect("/collections")
