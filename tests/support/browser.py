"""Chromium, through Playwright, in pages that act no sooner than their scripts have run."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support.programs import missing

# Playwright switches off the back/forward cache, which people have on.
_NO_BACK_CACHE = ["--disable-back-forward-cache"]
_WHILE_LOADING = """{
    queryAll: () => document.readyState === "complete" ? [] : [...document.children],
}"""


@contextmanager
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None) or missing("Chromium")
    with sync_playwright() as playwright:
        playwright.selectors.register("loading", _WHILE_LOADING, content_script=True)
        with playwright.chromium.launch(
            executable_path=path, ignore_default_args=_NO_BACK_CACHE
        ) as browser:
            browser.on("context", lambda context: context.on("page", _wait_for_scripts))
            yield browser


@contextmanager
def without_waiting_for_scripts(page):
    page.remove_locator_handler(_loading(page))
    try:
        yield
    finally:
        _wait_for_scripts(page)


def _wait_for_scripts(page):
    """A page shows before its scripts run, and a test is quick enough to act in between.

    Playwright holds every action and assertion until a locator that has a handler is gone.
    """
    page.add_locator_handler(_loading(page), lambda: None)


def _loading(page):
    return page.locator("loading=")
