"""100,000 prompts from ten servers, beside 10,000 from one."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.bench import TODAY, Bench
from benchmarks.rig import Program, p95, race, report, seconds

PROMPTS_EACH = 10_000


def measure(bench: Bench) -> None:
    small = median(_import(bench, 1)[0] for _ in range(3))
    large, pages = _import(bench, 10)
    report("Import of 100,000, beside that of 10,000", large, "s", 10, small)
    report("Search pages during that import, p95", p95(pages), "ms", 200)


def _import(bench: Bench, how_many: int) -> tuple[float, list[float]]:
    """Seconds until all is searchable, and the milliseconds of the pages asked for meanwhile."""
    servers, pages = bench.servers(how_many, 0), []
    with TODAY.serving(bench.new_database(), "--config", servers.config) as app:
        listed = app.wait_for_servers()
        servers.publish(PROMPTS_EACH)
        with ThreadPoolExecutor(4) as pool:
            started = time.perf_counter()
            imports = [pool.submit(_end_of_refresh, app, server) for server in listed]
            while not all(each.done() for each in imports):
                pages.append(1000 * seconds(lambda: app.search(random.choice(bench.queries))))
                time.sleep(0.1)
        assert app.count() == how_many * PROMPTS_EACH
        if how_many > 1:
            app.wait_until_idle()
            [times] = race(bench.queries, app.search)
            report("Search page, 100,000 prompts, p95", p95(times), "ms", 50)
            report("Memory, 100,000 prompts", app.megabytes, "MiB", 400)
    return max(each.result() for each in imports) - started, pages


def _end_of_refresh(app: Program, server: dict) -> float:
    app.refresh(server)
    return time.perf_counter()
