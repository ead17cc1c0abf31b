import asyncio


async def until(condition, seconds=10):
    """Wait for something that another process brings about."""
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)
