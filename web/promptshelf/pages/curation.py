"""Stars, tags, collections and examples, as changed from a prompt's page."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from promptshelf.catalog import collections, curation
from promptshelf.catalog.entry import Entry
from promptshelf.pages.argument_form import Submitted
from promptshelf.pages.rendering import Text, redirect, render, wants_fragment
from promptshelf.playground.playground import check_sizes
from promptshelf.visit import Editor, Viewer, Visit

router = APIRouter(prefix="/prompts/{id}")

Switch = Annotated[bool, Form()]


@router.post("/star")
def set_star(visit: Viewer, id: str, starred: Switch = False) -> Response:
    entry = visit.shelf.entry(id)
    curation.set_star(visit.shelf, entry, starred)
    if wants_fragment(visit.request):
        return render(visit, "prompt/_star.html", entry=entry, is_starred=starred)
    return redirect(entry.url)


@router.post("/tags")
def set_tags(visit: Editor, id: str, tags: Text = "") -> Response:
    curation.set_tags(visit.shelf, visit.shelf.entry(id), tags.split(","))
    return _show_labels(visit, visit.shelf.entry(id))


@router.post("/collections")
def set_membership(
    visit: Editor, id: str, slug: Text = "", name: Text = "", leave: Switch = False
) -> Response:
    """Joins or leaves the collection `slug`, or joins a new one called `name`."""
    entry = visit.shelf.entry(id)
    slug = slug or collections.create(visit.shelf, name).slug
    collections.set_member(visit.shelf, slug, entry, not leave)
    return _show_labels(visit, entry)


@router.post("/examples")
def save_example(visit: Editor, id: str, form: Submitted) -> Response:
    entry = visit.shelf.entry(id)
    arguments = form.arguments(entry)
    check_sizes(arguments)
    example_id = curation.save_example(visit.shelf, entry, form.text("example-name"), arguments)
    return _show_examples(visit, entry, f"{entry.url}?example={example_id}")


@router.post("/examples/{example_id}/delete")
def delete_example(visit: Editor, id: str, example_id: str) -> Response:
    entry = visit.shelf.entry(id)
    curation.delete_example(visit.shelf, entry, example_id)
    response = _show_examples(visit, entry, entry.url)
    if example_id in visit.request.headers.get("HX-Current-URL", ""):
        response.headers["HX-Replace-Url"] = entry.url  # or a reload would ask for it
    return response


def _show_labels(visit: Visit, entry: Entry) -> Response:
    if not wants_fragment(visit.request):
        return redirect(entry.url)
    return render(
        visit,
        "playground/_labels.html",
        entry=entry,
        collections=collections.listed(visit.shelf),
        member_of=collections.slugs_holding(visit.shelf, entry),
    )


def _show_examples(visit: Visit, entry: Entry, page_url: str) -> Response:
    if not wants_fragment(visit.request):
        return redirect(page_url)
    examples = curation.examples(visit.shelf, entry)
    return render(visit, "playground/_examples.html", entry=entry, examples=examples)
