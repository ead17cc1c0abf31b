import shutil
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, PromptReference

from promptshelf.sources.library.location import library_at
from promptshelf.sources.library.mcp_server import LibraryServer
from promptshelf.sources.library.scan import Scan, scan_library
from promptshelf.sources.library.scanner import Scanner
from promptshelf.sources.spec import TAGS_KEY
from support.waiting import PATIENCE_SECONDS

GREETING = """---
name: greet
tags: [social]
arguments:
  - {name: who, required: true}
  - {name: tone, default: warm, choices: [informal, Formal, warm]}
---
Greet {{who}}: {{tone}}
"""


@pytest.fixture
def folder(write):
    return LibraryServer(Scanner(library_at(write("shelf/hello.md", GREETING).parent)))


async def names(client):
    page = await client.list_prompts()
    prompts = page.prompts
    while page.next_cursor is not None:
        page = await client.list_prompts(cursor=page.next_cursor)
        prompts += page.prompts
    return [prompt.name for prompt in prompts]


async def text(client, name, **values):
    return (await client.get_prompt(name, values)).messages[0].content.text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_defaults_and_tags_reach_the_wire(folder, write, mode):
    write("shelf/plain.md", "Text")
    replies = []

    async def record(message, call_next):
        replies.append(await call_next(message))
        return replies[-1]

    async with Client(folder.server, mode=mode, middleware=[record]) as client:
        await client.list_prompts()
    greet, plain = replies[-1]["prompts"]
    assert [argument.get("default") for argument in greet["arguments"]] == [None, "warm"]
    assert greet["_meta"][TAGS_KEY] == ["social"]
    assert "_meta" not in plain


async def test_choices_are_suggested_but_not_enforced(folder):
    async with Client(folder.server) as client:

        async def suggestions(name, value):
            result = await client.complete(
                PromptReference(name="greet"), {"name": name, "value": value}
            )
            return result.completion.values

        assert await suggestions("tone", "") == ["informal", "Formal", "warm"]
        assert await suggestions("tone", "form") == ["Formal", "informal"]
        assert await suggestions("who", "") == []
        assert await text(client, "greet", who="A", tone="{{tone}}") == "Greet A: {{tone}}"


@pytest.mark.parametrize(("count", "has_more"), [(100, False), (101, True)])
async def test_completions_stop_at_the_protocols_limit(folder, write, count, has_more):
    write("shelf/n.md", f"---\narguments: {{n: {{choices: {list(range(count))}}}}}\n---\n{{{{n}}}}")
    async with Client(folder.server) as client:
        result = await client.complete(PromptReference(name="n"), {"name": "n", "value": ""})
    assert (len(result.completion.values), result.completion.has_more) == (100, has_more)


@pytest.mark.parametrize(("name", "message"), [("greet", "`who` is required"), ("x", "no prompt")])
async def test_a_bad_request_says_what_is_missing(folder, name, message):
    async with Client(folder.server) as client:
        with pytest.raises(MCPError, match=message) as error:
            await client.get_prompt(name, {})
    assert error.value.code == INVALID_PARAMS


async def test_a_half_saved_file_keeps_its_name_and_its_last_text(folder, write):
    async with Client(folder.server) as client:
        assert await names(client) == ["greet"]
        for half in ("", GREETING[:30]):
            path = write("shelf/hello.md", half)
            assert await names(client) == []
            [broken] = folder.scanner.scan.broken
            assert broken.problem.startswith("hello.md, line 1")
            assert await text(client, "greet", who="A") == "Greet A: warm"
        path.unlink()
        assert (await names(client), folder.scanner.scan.broken) == ([], [])


async def test_a_missing_folder_is_an_error(folder):
    shutil.rmtree(folder.scanner.library.folder)
    async with Client(folder.server) as client:
        with pytest.raises(MCPError, match="shelf does not exist"):
            await client.list_prompts()


async def test_a_large_folder_is_listed_whole(folder, write):
    expected = [f"p{number:04}" for number in range(1000)]
    for name in expected:
        write(f"shelf/{name}.md", "Text")
    async with Client(folder.server) as client:
        assert await names(client) == ["greet", *expected]


def test_only_changed_files_are_read_again(folder, write):
    write("shelf/a.txt", "one")
    write("shelf/other.md", "<!-- attach: a.txt -->")
    before = scan_library(folder.scanner.library, Scan())
    while not all(reading.settled for reading in before.files.values()):
        before = scan_library(folder.scanner.library, before)
    write("shelf/a.txt", "two")
    after = scan_library(folder.scanner.library, before)
    assert after.listed["greet"] is before.listed["greet"]
    assert after.prompt("other").template.render({})[0]["content"]["resource"]["text"] == "two"


@asynccontextmanager
async def watching(folder):
    """Gives a function that makes a change and says whether the watcher reported it."""
    calls = []

    async def noticed(change, within=PATIENCE_SECONDS):
        calls.clear()
        change()
        with anyio.move_on_after(within):
            while not calls:
                await anyio.sleep(0.01)
        return bool(calls)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(folder.watch, lambda: calls.append(None))
        await anyio.wait_all_tasks_blocked()
        yield noticed
        tasks.cancel_scope.cancel()


async def test_the_watcher_reports_prompts_and_their_inputs_only(folder, write, tmp_path):
    write("shelf/_parts/a.txt", "one")
    write("shelf/sub/other.md", "<!-- attach: ../_parts/a.txt -->")
    async with Client(folder.server) as client:
        await client.list_prompts()
    async with watching(folder) as noticed:
        assert not await noticed(lambda: write("shelf/server.log", "line"), within=0.4)
        assert await noticed(lambda: write("shelf/sub/new.md", "Text"))
        assert await noticed(lambda: write("shelf/_parts/a.txt", "two"))
        assert await noticed(
            lambda: (folder.scanner.library.folder / "sub").rename(tmp_path / "moved")
        )


async def test_the_watcher_outlives_its_folder(folder, write):
    async with watching(folder) as noticed:
        assert await noticed(lambda: shutil.rmtree(folder.scanner.library.folder))
        assert await noticed(lambda: write("shelf/back.md", "Text"))
        assert await noticed(lambda: write("shelf/again.md", "Text"))


async def test_the_watcher_follows_clients_folders_skills_and_links(folder, write, tmp_path):
    write("shelf/.claude/skills/ci/SKILL.md", "Text")
    linked = write("elsewhere/pdf/SKILL.md", "Text").parent
    (tmp_path / "shelf/.claude/skills/pdf").symlink_to(linked)
    async with Client(folder.server) as client:
        await client.list_prompts()
    async with watching(folder) as noticed:
        assert await noticed(lambda: write("shelf/.claude/skills/ci/run.sh", "echo"))
        assert await noticed(lambda: write("elsewhere/pdf/SKILL.md", "Other text"))
