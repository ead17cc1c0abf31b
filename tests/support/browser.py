"""Chromium, through Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support.programs import missing


@contextmanager
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None) or missing("Chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path) as browser,
    ):
        yield browser
