"""Chromium, through Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support.programs import missing

# Playwright switches off the back/forward cache, which people have on.
_NO_BACK_CACHE = ["--disable-back-forward-cache"]


@contextmanager
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None) or missing("Chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=path, ignore_default_args=_NO_BACK_CACHE
        ) as browser,
    ):
        yield browser
