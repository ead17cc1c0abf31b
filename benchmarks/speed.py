"""Measures the real app over HTTP, and prints each figure beside its baseline from the same run.

Run it with `make benchmark`. docs/performance.md gives the method.
"""

import argparse
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import quote

from benchmarks import rig
from benchmarks.rig import Program, p95, race, running, seconds
from benchmarks.synthetic import QUERIES
from support.app import write_config
from support.postgres import Cluster

LIBRARIES = "alembic.command, fastapi, jinja2, markdown_it, mcp, sqlmodel, tantivy, typer, uvicorn"
CALLS = 600
USERS = 50
ARGUMENTS = {"arguments": {"topic": "caching"}}


def report(what: str, figure: float, unit: str, limit: float, baseline: float = 0) -> None:
    """With a baseline, the limit is a multiple of it."""
    shown = [f"{round(figure, 1):,g} {unit}", "", f"{limit:g} {unit}"]
    if baseline:
        shown[1:] = f"{baseline:,.1f} {unit} ({figure / baseline:.1f}x)", f"{limit:g}x"
    verdict = "met" if figure <= limit * (baseline or 1) else "MISSED"
    print(f"| {what} | {' | '.join(shown)} | {verdict} |", flush=True)


@dataclass
class Bench:
    """A catalog of some size, on one database."""

    upstream: Program
    folder: Path
    servers: int
    prompts_each: int
    database: str = ""

    def __post_init__(self) -> None:
        self.file = self.folder / f"{self.servers}.db"
        self.database = self.database or f"sqlite:///{self.file}"
        self.urls = [
            f"{self.upstream.url}/mcp?catalog={self.servers}&server={n}"
            for n in range(self.servers)
        ]
        entries = {f"team-{n}": {"type": "http", "url": url} for n, url in enumerate(self.urls)}
        self.config = write_config(self.folder / f"{self.servers}.json", entries)
        self.size = f"{self.servers * self.prompts_each:,}"

    def publish(self, prompts_each: int) -> None:
        path = f"/publish?catalog={self.servers}&prompts={prompts_each}"
        self.upstream.another_client().request("POST", path)

    @contextmanager
    def app(self) -> Iterator[Program]:
        options = ["--port", "{port}", "--config", self.config, "--database", self.database]
        options += ["--embedding-model", "off"]  # benchmarks/meaning.py measures what that adds
        with running("promptshelf", "serve", *options, "--refresh", 3600) as app:
            app.request("GET", "/healthz")
            yield app

    def import_into(self, app: Program) -> tuple[float, list[float]]:
        """Seconds until all is searchable, and the times of pages asked for meanwhile."""
        servers = app.wait_for_servers()
        self.publish(self.prompts_each)
        pages = []
        with ThreadPoolExecutor(4) as pool:
            started = time.perf_counter()
            imports = [pool.submit(timed_refresh, app, server) for server in servers]
            while not all(each.done() for each in imports):
                pages.append(1000 * seconds(lambda: search(app, random.choice(QUERIES))))
                time.sleep(0.1)
        assert app.api("/prompts?limit=0")["total"] == self.servers * self.prompts_each
        return max(each.result() for each in imports) - started, pages


def timed_refresh(app: Program, server: dict) -> float:
    app.another_client().api(f"/servers/{server['id']}/refresh", {})
    return time.perf_counter()


def search(app: Program, query: str) -> None:
    app.request("GET", f"/?q={quote(query)}")


def measure_small(bench: Bench) -> float:
    """Returns the import time, which the large catalog is held to."""
    bench.publish(0)
    with bench.app() as app:
        imported, _ = bench.import_into(app)
        listed = median(rig.sdk_listing_seconds(bench.urls[0]) for _ in range(3))
        report(f"Import, {bench.size}", imported, "s", 3, listed)
        with running("benchmarks.bare", "{port}", bench.database, bench.config) as bare:
            ours, theirs = race(QUERIES, partial(search, app), partial(search, bare))
        report(f"Search page, {bench.size}", median(ours), "ms", 3, median(theirs))
        measure_renders(bench, app)
        report(f"Memory, {bench.size}, after their import", app.megabytes, "MiB", 175)
    with bench.app() as app:
        app.wait_for_servers()
        race(QUERIES, partial(search, app))
        report(f"Memory, {bench.size}, after a restart", app.megabytes, "MiB", 175)
        measure_refreshes(bench, app)
    return imported


def measure_renders(bench: Bench, app: Program) -> None:
    [prompt] = app.api("/prompts?limit=1")["items"]
    form = {"Content_Type": "application/x-www-form-urlencoded", "HX_Request_Type": "partial"}
    with (
        rig.sdk_getter(bench.urls[0], prompt["name"]) as get_directly,
        rig.sdk_getter(f"{app.url}/mcp", prompt["gateway_name"]) as get_through_gateway,
    ):
        times = race(
            ["caching"] * CALLS,
            get_directly,
            lambda topic: app.request("POST", prompt["url"], f"arg.topic={topic}", **form),
            lambda _: app.api(f"/prompts/{prompt['id']}/render", ARGUMENTS),
            get_through_gateway,
        )
    direct, page, api, gateway = map(median, times)
    report("Preview, on the page", page, "ms", 2, direct)
    report("Preview, through the API", api, "ms", 2, direct)
    report("`prompts/get` through the gateway", gateway, "ms", 3, direct)


def measure_refreshes(bench: Bench, app: Program) -> None:
    [server] = app.wait_for_servers()
    with closing(sqlite3.connect(bench.file)) as stored:
        stored.executescript("CREATE TABLE written (id)")
        for kind in ("INSERT", "UPDATE"):
            log = "BEGIN INSERT INTO written VALUES (new.id); END"
            stored.executescript(f"CREATE TRIGGER on_{kind} AFTER {kind} ON prompt {log}")
        for _ in range(5):
            timed_refresh(app, server)
        before = app.megabytes
        for _ in range(200):
            timed_refresh(app, server)
        [written] = stored.execute("SELECT count(*) FROM written").fetchone()
    report("Prompt rows written by refreshes with no change", written, "rows", 0)
    report("Memory after 200 more refreshes", app.megabytes, "MiB", 1.1, before)


def measure_large(bench: Bench, small: Bench, small_import: float) -> None:
    bench.publish(0)
    with bench.app() as app:
        imported, pages = bench.import_into(app)
        report(f"Import, {bench.size}, against 10,000", imported, "s", 10, small_import)
        report("Pages during that import, p95", p95(pages), "ms", 200)
        megabytes = app.megabytes
        with small.app() as small_app:
            small_app.wait_for_servers()
            times, small_times = race(QUERIES, partial(search, app), partial(search, small_app))
        small_search = median(small_times)
        report(f"Search page, {bench.size}, against 10,000", median(times), "ms", 2, small_search)
        report(f"Search page, {bench.size}, p95", p95(times), "ms", 50)
        report(f"Memory, {bench.size}", max(megabytes, app.megabytes), "MiB", 400)
    measure_start(bench)


def measure_start(bench: Bench) -> None:
    def start() -> float:
        started = time.perf_counter()
        with bench.app() as app:
            app.request("GET", "/")
            return time.perf_counter() - started

    command = [sys.executable, "-c", f"import {LIBRARIES}"]
    libraries = median(seconds(lambda: subprocess.run(command, check=True)) for _ in range(5))
    report(f"Start, {bench.size}", median(start() for _ in range(5)), "s", 1.5, libraries)


def measure_crowd(bench: Bench, duration: float) -> None:
    bench.publish(bench.prompts_each)
    with bench.app() as app:
        app.wait_for_servers()
        prompts = app.api("/prompts?limit=20")["items"]
        deadline = time.monotonic() + duration
        with ThreadPoolExecutor(USERS) as pool:
            users = [
                pool.submit(use, app.another_client(), prompts, deadline) for _ in range(USERS)
            ]
        done = sum((user.result() for user in users), Counter())
        time.sleep(2)
        usages = [app.another_client().api(f"/prompts/{each['id']}/usage") for each in prompts]
    wrong = sum(abs(sum(each[kind] for each in usages) - done[kind]) for kind in _COUNTED)
    crowd = f"{USERS} users on {bench.database.partition(':')[0]}, {done.total():,} requests"
    report(f"{crowd}: failed", done["failures"], "requests", 0)
    report(f"{crowd}: miscounted", wrong, "events", 0)


_COUNTED = ("views", "previews", "errors")


def use(app: Program, prompts: list[dict], deadline: float) -> Counter:
    """Searches, opens a prompt and previews it, without a pause."""
    done = Counter()
    while time.monotonic() < deadline:
        prompt = random.choice(prompts)
        try:
            search(app, random.choice(QUERIES))
            done["searches"] += 1
            app.request("GET", prompt["url"])
            done["views"] += 1
            app.api(f"/prompts/{prompt['id']}/render", ARGUMENTS)
            done["previews"] += 1
        except (OSError, RuntimeError):
            done["failures"] += 1
            app = app.another_client()
    return done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sizes", "crowd"], help="run one half")
    only = parser.parse_args().only
    print("| What | Measured | Baseline | Limit | |\n|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as name,
        running("benchmarks.upstream", "{port}") as upstream,
    ):
        folder = Path(name)
        if only != "crowd":
            small = Bench(upstream, folder, 1, 10_000)
            measure_large(Bench(upstream, folder, 100, 1000), small, measure_small(small))
        if only != "sizes":
            measure_crowd(Bench(upstream, folder, 10, 1000), duration=60)
            with Cluster() as postgres:
                measure_crowd(Bench(upstream, folder, 10, 1000, postgres.new_database()), 60)


if __name__ == "__main__":
    main()
