"""The waits between refreshes, on a clock that jumps instead of passing."""

from types import SimpleNamespace

import pytest

from promptshelf.catalog import schedule
from promptshelf.catalog.schedule import Schedule


@pytest.fixture
def wait_after_waking(monkeypatch):
    clock = SimpleNamespace(now=1000.0)

    async def jump(seconds):
        clock.now += seconds

    monkeypatch.setattr(schedule, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(schedule.asyncio, "sleep", jump)

    async def measure(plan):
        started = clock.now
        plan.wake()
        await plan.wait()
        return round(clock.now - started)

    return measure


async def test_a_server_that_keeps_dying_is_started_ever_less_often(wait_after_waking):
    plan, waits = Schedule(300), []

    for _ in range(9):
        plan.succeeded(ttl=None)
        plan.lost_connection()
        waits.append(await wait_after_waking(plan))

    assert waits == [0, 0, 1, 2, 4, 8, 16, 30, 30]


async def test_not_even_an_announcement_comes_before_retry_after(wait_after_waking):
    plan = Schedule(300)

    plan.failed(retry_after=120)

    assert await wait_after_waking(plan) == 120
