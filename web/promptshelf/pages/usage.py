"""Usage: a prompt's tab, the whole catalog's page, and the CSV download."""

import csv
import io
from typing import Annotated

from fastapi import APIRouter, Query, Response

from promptshelf.pages.prompt import render_tab
from promptshelf.pages.templating import render
from promptshelf.serving.context import Viewer
from promptshelf.usage import reports
from promptshelf.versions import history

router = APIRouter()

Days = Annotated[int, Query(ge=1, le=366)]


@router.get("/prompts/{id}/usage")
def prompt_usage_page(ctx: Viewer, id: str, days: Days = 30) -> Response:
    entry = ctx.catalog.entry(id)
    versions = history.versions(ctx.catalog, entry, history.VersionSummary, limit=1000)
    labels = {each.created_at.date(): f"v{each.number}" for each in reversed(versions)}
    usage = reports.of_prompt(ctx.catalog, entry, days)
    return render_tab(ctx, entry, "usage/prompt.html", usage=usage, days=days, labels=labels)


@router.get("/usage")
def usage_page(ctx: Viewer, days: Days = 30) -> Response:
    overview = reports.overview(ctx.catalog, days)
    return render(ctx, "usage/page.html", overview=overview, days=days)


@router.get("/usage.csv")
def usage_download(ctx: Viewer, days: Days = 30) -> Response:
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["server", "name", "title", *reports.Totals().counts, "latency_ms"])
    for entry, totals in reports.per_prompt(ctx.catalog, days):
        names = map(_as_text, (entry.server.name, entry.name, entry.title))
        writer.writerow([*names, *totals.counts.values(), totals.latency_ms])
    attachment = {"Content-Disposition": f'attachment; filename="usage-{days}-days.csv"'}
    # The byte-order mark is how Excel tells that a file is UTF-8.
    return Response(sheet.getvalue().encode("utf-8-sig"), headers=attachment, media_type="text/csv")


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    is_formula = cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if is_formula else cell
