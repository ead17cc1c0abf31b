"""The waits between refreshes, on an event loop whose clock jumps instead of passing."""

import asyncio
import selectors

from promptshelf.sync.schedule import Schedule


class JumpingSelector(selectors.DefaultSelector):
    now = 1000.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return super().select(0)


class JumpingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.clock = JumpingSelector()
        super().__init__(self.clock)

    def time(self):
        return self.clock.now


def run(coroutine):
    with asyncio.Runner(loop_factory=JumpingLoop) as runner:
        return runner.run(coroutine)


async def seconds_waited(schedule):
    started = asyncio.get_running_loop().time()
    await schedule.wait()
    return round(asyncio.get_running_loop().time() - started)


def test_a_server_that_keeps_dying_is_started_ever_less_often():
    async def waits():
        schedule, waited = Schedule(300), []
        for _ in range(9):
            schedule.succeeded(ttl=None)
            schedule.lost_connection()
            schedule.wake()
            waited.append(await seconds_waited(schedule))
        return waited

    assert run(waits()) == [0, 0, 1, 2, 4, 8, 16, 30, 30]


def test_not_even_an_announcement_comes_before_retry_after():
    async def wait():
        schedule = Schedule(300)
        schedule.failed(retry_after=120)
        schedule.wake()
        return await seconds_waited(schedule)

    assert run(wait()) == 120


def test_a_lists_ttl_replaces_the_timer_within_bounds():
    async def wait(ttl):
        schedule = Schedule(300)
        schedule.succeeded(ttl)
        return await seconds_waited(schedule)

    assert 30 <= run(wait(1)) <= 36
    assert 600 <= run(wait(600)) <= 720
    assert 3600 <= run(wait(10**6)) <= 4320
