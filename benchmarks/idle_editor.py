"""What a connected editor that does nothing costs, on a collection of 5,000 prompts."""

import asyncio
import time

from mcp import Client

from benchmarks.bench import TODAY, Bench
from benchmarks.rig import Program, report

PROMPTS = 5_000
SECONDS = 30


def measure(bench: Bench) -> None:
    with TODAY.serving(bench.new_database(), "--config", bench.servers(1, PROMPTS).config) as app:
        app.wait_for_servers()
        pages = (app.api(f"/prompts?limit=1000&offset={n}") for n in range(0, PROMPTS, 1000))
        ids = [prompt["id"] for page in pages for prompt in page["items"]]
        slug = app.api("/collections", {"name": "Large", "prompts": ids})["slug"]
        alone = _share_of_a_core(app)
        connected = asyncio.run(_while_listening(app, f"{app.url}/mcp/collections/{slug}"))
    report("The idle app", alone, "% of a core", None)
    report("Added by an idle editor on a collection of 5,000", connected - alone, "% of a core", 1)


async def _while_listening(app: Program, url: str) -> float:
    async with Client(url) as client, client.listen(prompts_list_changed=True):
        return await asyncio.to_thread(_share_of_a_core, app)


def _share_of_a_core(app: Program) -> float:
    app.wait_until_idle()
    before = app.cpu_seconds
    time.sleep(SECONDS)
    return 100 * (app.cpu_seconds - before) / SECONDS
