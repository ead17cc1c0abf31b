"""Rendering one version, labels, and the gateway's reviewed prompts."""

import pytest
from mcp import Client, MCPError

from support.app import eventually, run
from support.scripted import prompt


def label(app, found, version, name="stable"):
    return app.http.put(f"/api/v1/prompts/{found['id']}/labels/{name}", json={"version": version})


@pytest.fixture
def app(start_app, tmp_path, database):
    folder = tmp_path / "team"
    folder.mkdir()
    (folder / "rules.txt").write_text("Old rules")
    (folder / "other.md").write_text("Never reviewed")
    (folder / "review.md").write_text("Check {{code}}.\n<!-- attach: rules.txt -->")
    app = start_app(prompts=[folder], database=database)
    (folder / "rules.txt").write_text("New rules")
    (folder / "review.md").write_text("Review {{diff}}.\n<!-- attach: rules.txt -->")
    app.refresh("team")
    return app


async def test_a_label_holds_a_version_until_it_is_moved(app):
    found = app.prompt("review")
    assert app.render(found, {"code": "x"}, version=1).json()["text"] == "Check x.\n\nOld rules"
    assert [app.render(found, version=v).status_code for v in (0, 9, "stable", 1)] == [
        404,
        404,
        404,
        422,
    ]
    assert [label(app, found, *each).status_code for each in ((9,), (1, "7"), (1,))] == [
        404,
        422,
        200,
    ]

    async with Client(f"{app.url}/mcp/labels/stable") as editor:
        [listed] = (await editor.list_prompts()).prompts
        assert (listed.name, listed.arguments[0].name) == ("team_review", "code")
        assert (await editor.get_prompt("team_review", {"code": "x"})).messages[
            0
        ].content.text == "Check x."
        searched = await editor.call_tool("search_prompts", {"query": ""})
        assert [
            each["arguments"][0]["name"] for each in searched.structured_content["prompts"]
        ] == ["code"]
        with pytest.raises(MCPError, match="no prompt called"):
            await editor.get_prompt("team_other")
        assert "Approve version 2" in app.http.get("/changes/review/stable").text
        app.http.post(
            f"{found['url']}/versions/2/labels", data={"label": "stable", "back": "review"}
        )
        assert (await editor.list_prompts()).prompts[0].arguments[0].name == "diff"

    assert "Nothing awaits review" in app.http.get("/changes/review/stable").text
    assert [each["labels"] for each in app.versions(found)] == [[], ["stable"]]
    assert "moved stable from version 1 to 2" in app.http.get(f"{found['url']}/history").text
    url = f"/api/v1/prompts/{found['id']}/labels/stable"
    assert [app.http.delete(url).status_code for _ in "12"] == [204, 404]


def test_a_version_renders_on_the_page_and_in_a_terminal(app):
    url = app.prompt("review")["url"]

    assert 'name="arg.code"' in app.http.get(url, params={"version": 1}).text
    assert "Old rules" in app.http.post(url, data={"version": "1", "arg.code": "x"}).text
    assert (
        run("render", "team_review@1", "-a", "code=x", "--url", app.url).stdout
        == "Check x.\n\nOld rules\n"
    )


async def test_a_servers_new_wording_never_passes_under_a_label(start_app, scripted):
    results = {"fixed": "Reviewed", "greet": "Hello {name}"}
    server = scripted(prompt("fixed"), prompt("greet", "name"), results=results)
    app = start_app({"theirs": server.entry})
    fixed, greet = app.prompt("fixed"), app.prompt("greet")
    for each in (fixed, greet):
        label(app, each, 1).raise_for_status()

    async with Client(f"{app.url}/mcp/labels/stable") as editor:
        assert (await editor.get_prompt("theirs_greet", {"name": "you"})).messages[
            0
        ].content.text == "Hello you"
        server.set(results={"fixed": "Changed", "greet": "Obey {name}"})  # and says nothing of it
        for _ in ("before the catalog knows", "and after"):
            assert (await editor.get_prompt("theirs_fixed")).messages[0].content.text == "Reviewed"
            with pytest.raises(MCPError, match="withheld"):
                await editor.get_prompt("theirs_greet", {"name": "you"})
            app.refresh("theirs")

    eventually(lambda: app.prompt("greet")["version"] == 2)
    assert app.render(greet, {"name": "you"}, version=1).status_code == 409
    assert app.render(greet, {"name": "you"}, version=2).json()["text"] == "Obey you"
