"""The processor time that one saved file costs, among 1,000, 10,000 and 100,000."""

import shutil
import time
from statistics import mean

from benchmarks.bench import TODAY, Bench
from benchmarks.rig import report, wait_until

SAVES = 16  # enough for the index to merge its segments twice
WINDOW_SECONDS = 2  # long enough for the index to have settled


def measure(bench: Bench) -> None:
    least = _cost_among(bench, 1_000)
    for files in (10_000, 100_000):
        what = f"One saved file among {files:,}, beside 1,000: CPU"
        report(what, _cost_among(bench, files), "ms", 2, least)


def _cost_among(bench: Bench, count: int) -> float:
    files, costs = bench.sample.write_files(library := bench.new_path(), count), []
    with TODAY.serving(bench.new_database(), "--prompts", library) as app:
        app.wait_for_servers()
        app.wait_until_idle()
        before = app.cpu_seconds
        time.sleep(5 * WINDOW_SECONDS)
        idle = (app.cpu_seconds - before) / 5
        for number, file in enumerate(files[:SAVES]):
            word, before = f"freshly{number}saved", app.cpu_seconds
            file.write_text(f"{file.read_text('utf-8')}\n\n{word}\n", encoding="utf-8")
            time.sleep(WINDOW_SECONDS)
            wait_until(lambda word=word: app.count(word), pause=0.5)
            costs.append(1000 * (app.cpu_seconds - before - idle))
    shutil.rmtree(library)
    return mean(costs)
