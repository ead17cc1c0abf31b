"""What usage reports cost with a year of daily rows for 10,000 prompts, beside one day's."""

import sqlite3
from contextlib import closing
from statistics import median

from benchmarks.bench import TODAY, Bench
from benchmarks.rig import Program, report

_ADD_DAYS = """
    WITH RECURSIVE past(n) AS (SELECT ? UNION ALL SELECT n + 1 FROM past WHERE n < ?)
    INSERT INTO usage (prompt_id, day, version, event, client, server_id, count, microseconds)
    SELECT id, date('now', -n || ' days'), 1, 'preview', '', server_id, 3, 3000
    FROM past CROSS JOIN prompt
"""
_PAGES = ("/metrics", "/usage")
_STARTS = 5


def measure(bench: Bench) -> None:
    database = bench.new_database()
    options = database, "--config", bench.servers(1, 10_000).config
    with TODAY.serving(*options) as app:
        app.wait_for_servers()
    costs = []
    for days in ((0, 0), (1, 364)):
        with closing(sqlite3.connect(database.removeprefix("sqlite:///"))) as stored, stored:
            stored.execute(_ADD_DAYS, days)
        costs.append([_costs_after_a_start(options) for _ in range(_STARTS)])
    for path in _PAGES:
        day, year = (median(median(run[path]) for run in runs) for runs in costs)
        report(f"`{path}` with a year of rows, beside a day's: CPU", year, "ms", 2, day)
    day, year = (median(run["/usage"][0] for run in runs) for runs in costs)
    report("The first `/usage` after a start: CPU", year, "ms", 2, day)
    with TODAY.serving(*options) as app:
        app.wait_for_servers()
        app.wait_until_idle()
        before = app.peak_megabytes
        tenth, whole = (_cpu(app, f"/usage/daily.csv?days={n}") / 1000 for n in (36, 360))
        report("360 days as CSV, beside 36: CPU", whole, "s", 11, tenth)
        report(
            "The peak of memory after that, beside before", app.peak_megabytes, "MiB", None, before
        )


def _costs_after_a_start(options: tuple) -> dict[str, list[float]]:
    with TODAY.serving(*options) as app:
        app.wait_for_servers()
        app.wait_until_idle()
        return {path: [_cpu(app, path) for _ in range(10)] for path in _PAGES}


def _cpu(app: Program, path: str) -> float:
    before = app.cpu_seconds
    app.another_client().request("GET", path)
    return 1000 * (app.cpu_seconds - before)
