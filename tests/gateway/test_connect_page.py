import html
import json
import re

import pytest
from playwright.sync_api import expect

from promptshelf.clients import CLIENTS
from support.browser import chromium


def setup_text(app, **params):
    page = app.http.get("/connect", params=params).raise_for_status().text
    return html.unescape(re.search('<pre id="setup-text">(.*?)</pre>', page, re.DOTALL)[1])


def test_every_client_is_given_the_address(shared):
    for key in CLIENTS:
        text = setup_text(shared, client=key, scope="collections/picks")
        assert f"{shared.url}/mcp/collections/picks" in text
        assert "promptshelf" in text and "YOUR_TOKEN" not in text


def test_one_server_goes_by_its_own_name(shared):
    scope = f"servers/{shared.servers()['team']['id']}"
    config = json.loads(setup_text(shared, client="cursor", scope=scope))
    assert config == {"mcpServers": {"team": {"url": f"{shared.url}/mcp/{scope}"}}}


@pytest.mark.parametrize("scope", ["servers/x", "collections/x", "servers/", "x", "\0"])
def test_an_unknown_scope_is_not_found(shared, scope):
    assert shared.http.get("/connect", params={"scope": scope}).status_code == 404


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.mark.parametrize("has_script", [True, False])
def test_choosing_changes_the_set_up(shared, browser, has_script):
    with browser.new_context(java_script_enabled=has_script) as context:
        page = context.new_page()
        page.goto(f"{shared.url}/connect")
        expect(page.locator("#setup-text")).to_contain_text("claude mcp add")

        page.get_by_text("Gemini CLI").click()
        page.get_by_label("Prompts").select_option(label="Picks")
        if not has_script:
            page.get_by_role("button", name="Show the set-up").click()

        expect(page.locator("#setup-text")).to_contain_text("/mcp/collections/picks")
        expect(page.locator("#setup .example")).to_have_text("/old_review")
        expect(page).to_have_url(re.compile("client=gemini-cli&scope=collections"))
