"""A folder of 10,000 files of 8 KB, beside the release: first load, restart and search."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks.bench import TODAY, Bench, Build
from benchmarks.rig import Program, race, report, wait_until

FILES = 10_000


def measure(bench: Bench) -> None:
    bench.sample.write_files(library := bench.new_path(), FILES)
    with _loaded(bench.release, bench.new_database(), library) as (release, then, _):
        release.wait_until_idle()
        database = bench.new_database()
        with _loaded(TODAY, database, library) as (app, now, _):
            report("First load of 10,000 files of 8 KB", now, "s", 0.4, then)
            app.wait_until_idle()
            report("Its peak of memory", app.peak_megabytes, "MiB", 0.5, release.peak_megabytes)
        with _loaded(TODAY, database, library) as (app, searchable, checked):
            report(
                "Restart until searchable, beside the release's load", searchable, "s", 0.2, then
            )
            report("Restart until every file is checked", checked, "s", None, then)
            release = release.another_client()  # the idle connection has been closed
            now, then = map(median, race(bench.queries, app.search, release.search))
            report("Search page, those files", now, "ms", None, then)


@contextmanager
def _loaded(build: Build, database: str, library: Path) -> Iterator[tuple[Program, float, float]]:
    """With the seconds from launch until a search finds every file, and until the folder is ok."""
    started = time.perf_counter()
    # The release gives up on a listing that takes longer than its timeout.
    with build.serving(database, "--prompts", library, "--timeout", 600) as app:
        wait_until(lambda: app.count("topic") == FILES)
        searchable = time.perf_counter() - started
        app.wait_for_servers()
        yield app, searchable, time.perf_counter() - started
