import sys
from xml.etree import ElementTree

import pytest

from evaluation import capitals
from evaluation.capitals import GPT, RAMBLES, library
from promptshelf import cli
from support.library import save
from support.provider import KEY, Reply


@pytest.fixture
def run_test(tmp_path, provider, monkeypatch, capsys):
    """In this process, where the provider's library is already loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys.modules["promptshelf.cli.test"], "configure_logging", lambda: None)
    provider.replies = capitals.geographer

    def run(*options, source=("--prompts", "library")):
        arguments = ["test", *source, "--junit", "out/junit.xml", *options]
        monkeypatch.setattr(sys, "argv", ["promptshelf", *arguments])
        with pytest.raises(SystemExit) as exit:
            cli.main()
        return exit.value.code, "".join(capsys.readouterr())

    return run


def counts(folder):
    suite = ElementTree.parse(folder / "out/junit.xml").find("testsuite")
    found = [len(suite.findall(f".//{tag}")) for tag in ("testcase", "failure", "error")]
    assert found == [int(suite.get(name)) for name in ("tests", "failures", "errors")]
    return found


def test_passing_examples_exit_0_and_leave_no_database(run_test, tmp_path, provider):
    library(tmp_path)

    code, output = run_test("--model", GPT)

    assert (code, counts(tmp_path)) == (0, [2, 0, 0])
    assert "2 passed, 0 failed" in output
    assert {each["temperature"] for each in provider.requests} == {0}
    assert {each.name for each in tmp_path.iterdir()} == {"library", "out"}


def test_a_worse_prompt_exits_1_and_its_answer_stays_inert(run_test, tmp_path, provider):
    library(tmp_path, RAMBLES)
    provider.replies = [Reply("\x1b[2J\0</failure>\n::error::x")]

    code, output = run_test("--model", GPT)

    assert (code, counts(tmp_path)) == (1, [2, 1, 0])
    assert "The answer does not contain “Paris”." in output
    assert "\x1b" not in output and "\n::" not in output


def test_an_outage_exits_2_and_stops_the_calls(run_test, tmp_path, provider):
    save(library(tmp_path), {f"copy-{n}.md": capitals.source() for n in range(9)})
    provider.replies = [Reply(status=401, error={"message": f"Bad key {KEY}"})]

    code, output = run_test("--model", GPT)

    assert (code, counts(tmp_path)) == (2, [20, 0, 20])
    assert len(provider.requests) <= 4
    assert "Set OPENAI_API_KEY" in output and KEY not in output


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("No examples here.", "nothing was tested"),
        (capitals.source().replace("not_contains", "excludes"), "An expectation is one of"),
        (capitals.source().replace("expect:", "expects:"), "examples cannot be read"),
        (capitals.source().replace("{country: Japan}", "{}"), "`country` is required"),
        (capitals.source().replace("{country: Japan}", "{country: [}"), "capital.md"),
    ],
)
def test_what_cannot_be_run_is_never_a_pass(run_test, tmp_path, text, cause):
    save(tmp_path / "library", {"capital.md": text})

    code, output = run_test("--model", GPT)

    assert code == 2 and cause in output


@pytest.mark.slow
def test_a_repository_is_tested_at_its_ref_and_in_its_folder(run_test, tmp_path, repository):
    repository.commit({"prompts/capital.md": capitals.source(), "other.md": capitals.source()})
    repository.git("switch", "--create", "worse")
    repository.commit({"prompts/capital.md": capitals.source(RAMBLES)})
    repository.git("switch", "main")

    def outcome(place):
        code, _ = run_test("--model", GPT, source=["--git", f"{repository.url}{place}"])
        return code, counts(tmp_path)

    assert outcome("") == (0, [4, 0, 0])
    assert outcome("#worse:prompts") == (1, [2, 1, 0])
    assert outcome("#no-such-branch") == (2, [1, 0, 1])
    assert {each.name for each in tmp_path.iterdir()} == {"team", "out"}


def test_it_needs_a_model(run_test, tmp_path):
    library(tmp_path)

    assert run_test() == (2, "Error: Name a model, with --model PROVIDER:NAME.\n")
