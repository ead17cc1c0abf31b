"""What usage reports cost with a year of daily rows, against one day's.

Run it with `python -m benchmarks.usage`. It writes the rows itself, and takes about two minutes.
"""

import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from starlette.testclient import TestClient

from promptshelf.app import create_app
from promptshelf.settings import Settings

PROMPTS = 10_000
PATHS = (
    "/metrics",
    "/usage",
    "/usage.csv?days=1",
    "/usage/daily.csv?days=1",
    "/usage/daily.csv?days=10",
)
ADD_DAYS = """
    WITH RECURSIVE past(n) AS (SELECT ? UNION ALL SELECT n + 1 FROM past WHERE n < ?)
    INSERT INTO usage (prompt_id, day, version, event, client, server_id, count, microseconds)
    SELECT id, date('now', -n || ' days'), 1, 'preview', '', server_id, 3, 3000
    FROM prompt CROSS JOIN past
"""


def measure(folder: Path, first_day: int, last_day: int) -> None:
    database = folder / "shelf.db"
    settings = Settings(
        prompts=[folder / "library"], database=f"sqlite:///{database}", embedding_model="off"
    )
    app = create_app(settings)
    with TestClient(app, base_url="http://localhost", client=("127.0.0.1", 1)) as client:
        while client.get("/api/v1/prompts?limit=0").raise_for_status().json()["total"] < PROMPTS:
            time.sleep(0.5)
        with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            connection.execute(ADD_DAYS, (first_day, last_day))
        for path in PATHS:
            first, *later = (_milliseconds(client, path) for _ in range(6))
            usual = statistics.median(later)
            print(f"{last_day + 1:3} days {path:25} first {first:5.0f} ms, then {usual:5.0f} ms")


def _milliseconds(client: TestClient, path: str) -> float:
    started = time.perf_counter()
    client.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - started)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        (library := Path(name, "library")).mkdir()
        for number in range(PROMPTS):
            (library / f"prompt-{number}.md").write_text(f"Prompt number {number}.")
        measure(Path(name), 0, 0)
        measure(Path(name), 1, 364)
