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


def measure(bench: Bench) -> None:
    database = bench.new_database()
    options = database, "--config", bench.servers(1, 10_000).config
    with TODAY.serving(*options) as app:
        app.wait_for_servers()
    costs = []
    for days in ((0, 0), (1, 364)):
        with closing(sqlite3.connect(database.removeprefix("sqlite:///"))) as stored, stored:
            stored.execute(_ADD_DAYS, days)
        with TODAY.serving(*options) as app:
            app.wait_for_servers()
            app.wait_until_idle()
            costs.append({path: [_cpu(app, path) for _ in range(10)] for path in _PAGES})
    day, year = costs
    for path in _PAGES:
        what = f"`{path}` with a year of rows, beside a day's: CPU"
        report(what, median(year[path]), "ms", 2, median(day[path]))
    report("The first `/usage` after a start: CPU", year["/usage"][0], "ms", 2, day["/usage"][0])
    with TODAY.serving(*options) as app:
        app.wait_for_servers()
        app.wait_until_idle()
        before = app.peak_megabytes
        tenth, whole = (_cpu(app, f"/usage/daily.csv?days={n}") / 1000 for n in (36, 360))
        report("360 days as CSV, beside 36: CPU", whole, "s", 11, tenth)
        report(
            "The peak of memory after that, beside before", app.peak_megabytes, "MiB", None, before
        )


def _cpu(app: Program, path: str) -> float:
    before = app.cpu_seconds
    app.another_client().request("GET", path)
    return 1000 * (app.cpu_seconds - before)
