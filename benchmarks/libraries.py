"""Times how soon a repository can be searched, beside the same files as a folder.

python -m benchmarks.libraries https://github.com/github/awesome-copilot skills
"""

import argparse
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.rig import report, running
from support.app import eventually

RUNS = 3


def first_import(database: Path, *source: str) -> tuple[float, float]:
    """Seconds from launch until a search finds prompts, and until the server is ok."""
    options = ["--port", "{port}", "--database", f"sqlite:///{database}", *source]
    started = time.perf_counter()
    with running("promptshelf", "serve", *options, "--embedding-model", "off") as app:
        eventually(lambda: app.api("/prompts?q=the&limit=1")["total"], seconds=600)
        searchable = time.perf_counter() - started
        app.wait_for_servers()
        return searchable, time.perf_counter() - started


def rows_written_by_a_fetch(database: Path, *source: str) -> int:
    options = ["--port", "{port}", "--database", f"sqlite:///{database}", *source]
    with closing(sqlite3.connect(database)) as stored:
        stored.executescript("CREATE TABLE written (id)")
        for table in ("prompt", "version"):
            for kind in ("INSERT", "UPDATE", "DELETE"):
                log = "BEGIN INSERT INTO written VALUES (1); END"
                stored.executescript(f"CREATE TRIGGER {table}_{kind} AFTER {kind} ON {table} {log}")
        with running("promptshelf", "serve", *options, "--embedding-model", "off") as app:
            [server] = app.wait_for_servers()
            app.api(f"/servers/{server['id']}/refresh", {})
        return stored.execute("SELECT count(*) FROM written").fetchone()[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("subdir")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A local copy, so that the network's speed is not what is measured.
        subprocess.run(
            ["git", "clone", "--quiet", "--bare", given.url, folder / "bare"], check=True
        )
        archive = subprocess.check_output(
            ["git", "archive", "HEAD", given.subdir], cwd=folder / "bare"
        )
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        git = "--git", f"{(folder / 'bare').as_uri()}#:{given.subdir}"
        plain, cloned = [], []
        for run in range(RUNS):
            plain.append(
                first_import(folder / f"f{run}.db", "--prompts", str(folder / given.subdir))
            )
            cloned.append(first_import(folder / f"g{run}.db", *git))
        (searchable, complete), baseline = (
            map(median, zip(*cloned, strict=True)),
            median(p[0] for p in plain),
        )
        report("A repository, until it can be searched", searchable, "s", 2, baseline)
        print(f"Its history was complete after {complete:.1f} s.")
        report(
            "Rows written by an unchanged fetch",
            rows_written_by_a_fetch(folder / "g0.db", *git),
            "rows",
            0,
        )


if __name__ == "__main__":
    main()
