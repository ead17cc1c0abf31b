"""Usage: a prompt's tab, the whole catalog's page, and the CSV download."""

import csv
import io
from typing import Annotated

from fastapi import APIRouter, Query, Response

from promptshelf.catalog import history, usage_report
from promptshelf.pages.prompt import render_tab
from promptshelf.pages.rendering import render
from promptshelf.visit import Viewer

router = APIRouter()

Days = Annotated[int, Query(ge=1, le=366)]


@router.get("/prompts/{id}/usage")
def prompt_usage_page(visit: Viewer, id: str, days: Days = 30) -> Response:
    entry = visit.shelf.entry(id)
    versions = history.versions(visit.shelf, entry, limit=1000)
    labels = {each.created_at.date(): f"v{each.number}" for each in reversed(versions)}
    usage = usage_report.of_prompt(visit.shelf, entry, days)
    return render_tab(visit, entry, "usage/prompt.html", usage=usage, days=days, labels=labels)


@router.get("/usage")
def usage_page(visit: Viewer, days: Days = 30) -> Response:
    overview = usage_report.overview(visit.shelf, days)
    return render(visit, "usage/page.html", overview=overview, days=days)


@router.get("/usage.csv")
def usage_download(visit: Viewer, days: Days = 30) -> Response:
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["server", "name", "title", *usage_report.Totals().counts, "latency_ms"])
    for entry, totals in usage_report.per_prompt(visit.shelf, days):
        names = map(_as_text, (entry.server.name, entry.name, entry.title))
        writer.writerow([*names, *totals.counts.values(), totals.latency_ms])
    attachment = {"Content-Disposition": f'attachment; filename="usage-{days}-days.csv"'}
    # The byte-order mark is how Excel tells that a file is UTF-8.
    return Response(sheet.getvalue().encode("utf-8-sig"), headers=attachment, media_type="text/csv")


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    is_formula = cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if is_formula else cell
