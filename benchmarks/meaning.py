"""What search by meaning costs: the same catalog, served with the model and without it.

PYTHONPATH=tests python -m benchmarks.meaning
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.corpus import add_model_option
from benchmarks.rig import Program, race, running, seconds
from benchmarks.speed import report, search
from benchmarks.synthetic import QUERIES
from support.app import write_config

PROMPTS_EACH = 10_000
SENTENCES = [
    json.loads(line)["need"]
    for path in sorted(Path(__file__).with_name("labelled").glob("*.jsonl"))
    for line in path.read_text().splitlines()
]


@contextmanager
def app_with(model: str, config: Path, database: Path) -> Iterator[Program]:
    options = ["--config", config, "--database", f"sqlite:///{database}", "--refresh", 3600]
    options += ["--embedding-model", model, "--port", "{port}"]
    with running("promptshelf", "serve", *options) as app:
        app.wait_for_servers()
        yield app


def wait_for_vectors(app: Program) -> None:
    while (state := app.api("/search")["meaning"]) == "indexing":
        time.sleep(0.5)
    assert state == "ready", f"Search by meaning is {state}"


def measure(upstream: Program, folder: Path, model: str, servers: int) -> None:
    """Every server publishes the same prompts, so only the first run has any to embed."""
    entry = {"type": "http", "url": f"{upstream.url}/mcp?catalog=1&server=0"}
    config = write_config(folder / "mcp.json", {f"team-{n}": entry for n in range(servers)})
    size = f"{servers * PROMPTS_EACH:,}"
    with (
        app_with("off", config, folder / "off.db") as off,
        app_with(model, config, folder / "on.db") as on,
    ):
        waited = seconds(partial(wait_for_vectors, on))
        print(f"| Vectors ready, {size} | {waited:.0f} s after the import | | | |", flush=True)
        on, off = on.another_client(), off.another_client()
        for kind, queries in (("keywords", QUERIES), ("sentences", SENTENCES)):
            with_model, without = map(
                median, race(queries, partial(search, on), partial(search, off))
            )
            report(f"Search page, {size}, {kind}", with_model, "ms", 2, without)
        report(f"Memory added, {size}, after the import", on.megabytes - off.megabytes, "MiB", 130)
    with (
        app_with("off", config, folder / "off.db") as off,
        app_with(model, config, folder / "on.db") as on,
    ):
        wait_for_vectors(on)
        on, off = on.another_client(), off.another_client()
        race(SENTENCES, partial(search, on), partial(search, off))
        report(f"Memory added, {size}, after a restart", on.megabytes - off.megabytes, "MiB", 130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folder", type=Path, help="keeps the vectors for another run")
    add_model_option(parser)
    options = parser.parse_args()
    print("| What | With meaning | Without | Limit | |\n|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as temporary,
        running("benchmarks.upstream", "{port}") as upstream,
    ):
        upstream.request("POST", f"/publish?catalog=1&prompts={PROMPTS_EACH}")
        for servers in (1, 10):
            measure(upstream, options.folder or Path(temporary), options.embedding_model, servers)


if __name__ == "__main__":
    main()
