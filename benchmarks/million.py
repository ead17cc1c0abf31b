"""A million prompts from 100 servers on PostgreSQL, beside 10,000 from one."""

import time
from statistics import median

from benchmarks.bench import TODAY, Bench
from benchmarks.rig import p95, race, report, seconds, wait_until
from support.postgres import Cluster

SERVERS, PROMPTS_EACH = 100, 10_000


def measure(bench: Bench) -> None:
    one, many = (bench.servers(count, PROMPTS_EACH).config for count in (1, SERVERS))
    with Cluster() as postgres:
        large = postgres.new_database(), "--config", many
        with TODAY.serving(*large) as app:
            report("Import of a million", seconds(app.wait_for_servers), "s", None)
            report("Its peak of memory", app.peak_megabytes, "MiB", None)
            app.wait_until_idle()
        started = time.perf_counter()
        with TODAY.serving(*large) as app:
            wait_until(lambda: app.count() == SERVERS * PROMPTS_EACH)
            report("Restart, until all is searchable", time.perf_counter() - started, "s", None)
            app.wait_for_servers()
            report("Until every server is listed again", time.perf_counter() - started, "s", None)
            with TODAY.serving(postgres.new_database(), "--config", one) as small:
                small.wait_for_servers()
                app.wait_until_idle()
                app = app.another_client()
                times, small_times = race(bench.queries, app.search, small.search)
            report("Search page, beside 10,000", median(times), "ms", 3, median(small_times))
            report("Search page, p95, beside 10,000", p95(times), "ms", None, p95(small_times))
            front = median(1000 * seconds(lambda: app.search("")) for _ in range(20))
            report("The catalog's first page", front, "ms", None)
            report("Memory, with the pages of the index that were read", app.megabytes, "MiB", None)
