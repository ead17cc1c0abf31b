import asyncio

# For a reaction. It stays below the app's own timeout of 30 s, which would pass for one.
PATIENCE_SECONDS = 25
# For work, such as an import, which a busy machine that measures coverage does ten times slower.
WORK_SECONDS = 120


async def until(condition):
    """Wait for something that another process brings about."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.01)
