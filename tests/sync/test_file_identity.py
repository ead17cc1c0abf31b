"""A file prompt stays itself, whatever happens to its file's name, its folder or our rules."""

import shutil
from pathlib import Path

import pytest

from promptshelf.catalog.identity import prompt_id, server_id
from support.library import SAMPLE_REPOSITORY, save

LONG = (
    "Read the change with care, list its risks in order, and say which tests are missing. {{diff}}"
)


@pytest.fixture
def shelf(tmp_path):
    return save(tmp_path / "shelf", {"review.md": LONG, "other.md": "Other."})


def history(app, prompt):
    return [(each["change"], each["breaking"]) for each in app.versions(prompt)]


@pytest.mark.parametrize("edit", ["", " Be brief."])
def test_a_moved_file_keeps_its_id_history_usage_and_gateway_name(start_app, shelf, database, edit):
    app = start_app(prompts=[shelf], database=database)
    before = app.prompt("review")
    app.render(before, {"diff": "x"})
    app.stop()
    (shelf / "review.md").unlink()
    save(shelf, {"git/check.md": LONG + edit})

    app = start_app(prompts=[shelf], database=database)
    after = app.prompt("git-check")

    assert (after["id"], after["gateway_name"]) == (before["id"], "shelf_review")
    assert (after["path"], app.usage(after)["previews"]) == ("git/check.md", 1)
    assert history(app, after) == [("added", False), ("changed", False)]
    assert app.names(server="shelf", name="git-check") == ["git-check"]
    assert app.names(name="review") == []


def test_a_new_file_under_a_moved_files_name_is_another_prompt(start_app, shelf):
    app = start_app(prompts=[shelf])
    first = app.prompt("review")
    (shelf / "review.md").rename(shelf / "check.md")
    app.refresh("shelf")
    save(shelf, {"review.md": "Something new."})
    app.refresh("shelf")

    assert app.prompt("check")["id"] == first["id"] != app.prompt("review")["id"]
    assert app.render(app.prompt("review")).json()["text"] == "Something new."


def test_a_broken_file_is_flagged_and_its_last_good_version_renders_after_a_restart(
    start_app, shelf, database
):
    save(
        shelf,
        {"a.md": "---\nname: greet\n---\nHello {{who}}\n<!-- attach: a.txt -->", "a.txt": "A"},
    )
    start_app(prompts=[shelf], database=database).stop()
    save(shelf, {"a.md": "---\nname: greet\nHello", "a.txt": "B"})

    app = start_app(prompts=[shelf], database=database)
    greet = app.prompt("greet")

    assert app.render(greet, {"who": "you"}).json()["text"] == "Hello you\n\nA"
    assert "a.md, line 1" in app.http.get(greet["url"]).text
    save(shelf, {"a.md": "---\nname: greet\n---\nHi {{who}}"})
    app.refresh("shelf")
    assert (app.prompt("greet")["problem"], len(app.versions(greet))) == (None, 2)


def test_the_order_of_folders_decides_nothing(start_app, tmp_path):
    claude = save(tmp_path / ".claude/commands", {"fix.md": "Claude's"})
    gemini = save(tmp_path / ".gemini/commands", {"fix.toml": 'prompt = "Gemini\'s"'})

    def served(*folders):
        app = start_app(prompts=folders)
        found = {
            p["gateway_name"]: (app.render(p).json()["text"], p["version"]) for p in app.prompts()
        }
        app.stop()
        return found

    assert served(gemini) == {"commands_fix": ("Gemini's", 1)}
    both = {"commands_fix": ("Gemini's", 1), "commands-2_fix": ("Claude's", 1)}
    assert served(claude, gemini) == served(gemini, claude) == both


def test_a_folder_can_be_named_and_a_path_may_hold_an_equals_sign(
    start_app, shelf, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a=shelf", {"x.md": "Text"})
    entry = {"promptshelf": {"prompts": "shelf", "groups": ["eng"], "format": "codex"}}

    app = start_app({"ours": entry}, prompts=[Path("team=shelf"), Path("a=shelf")])

    servers = {name: (each["prompt_count"], each["groups"]) for name, each in app.servers().items()}
    assert servers == {"a=shelf": (1, []), "team": (2, []), "ours": (2, ["eng"])}
    assert app.prompt("review", "ours")["arguments"] == []


def test_better_rules_keep_a_released_databases_prompts_and_make_no_news(start_app, tmp_path):
    """The database is of the sample repository, as release 0.1.0 listed it."""
    shutil.copy(Path(__file__).parents[1] / "store/libraries/0.1.0.db", tmp_path / "old.db")

    app = start_app(prompts=[SAMPLE_REPOSITORY], database=f"sqlite:///{tmp_path}/old.db")

    notes, call = app.prompt("notes"), app.prompt("summarize_call")
    assert notes["gateway_name"] == "repository_plugins-release-commands-notes"
    assert notes["id"] == prompt_id(server_id("repository"), "plugins-release-commands-notes")
    assert (history(app, notes), history(app, call)) == (
        [("added", False)],
        [("added", False), ("changed", False)],
    )
    assert len(app.prompts()) == 13
    assert "<entry>" not in app.http.get("/changes.atom?edits=1").text
